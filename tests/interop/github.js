// node github.js DESCRIPTION < REQUESTS: checks requests, as issue-server logs them, with Ajv.
// It is stricter than the description in one way: a parameter or member it does not name is wrong.
"use strict";
const fs = require("fs");
const Ajv = require("ajv");
const addFormats = require("ajv-formats");

const api = require(`@octokit/openapi/generated/${process.argv[2]}.json`);
const forBodies = addFormats(new Ajv({ strict: false }));
forBodies.addFormat("repo.nwo", /^[^/]+\/[^/]+$/);
const forParameters = addFormats(new Ajv({ strict: false, coerceTypes: true }));

// Opens out references. OpenAPI allows `nullable` without `type`, and Ajv does not.
function plain(node) {
	if (node === null || typeof node !== "object") return node;
	if (Array.isArray(node)) return node.map(plain);
	if (node.$ref) return plain(node.$ref.split("/").slice(1).reduce((at, key) => at[key], api));
	const members = Object.entries(node).filter(([key]) => key !== "nullable" || node.type);
	const copy = Object.fromEntries(members.map(([key, value]) => [key, plain(value)]));
	return copy.properties ? { additionalProperties: false, ...copy } : copy;
}

function check(ajv, schema, value, what) {
	if (!ajv.validate(schema, value)) throw new Error(ajv.errorsText(ajv.errors, { dataVar: what }));
}

function route(method, path) {
	for (const [template, operations] of Object.entries(api.paths)) {
		const pattern = template.replace(/\{([^}]+)\}/g, (_, name) => `(?<${name.replace(/\W/g, "_")}>[^/]+)`);
		const match = operations[method] && path.match(`^${pattern}$`);
		if (match) return [operations[method], match.groups ?? {}];
	}
	throw new Error("no such operation");
}

function checkParameters(operation, place, given) {
	const known = plain(operation.parameters ?? []).filter((each) => each.in === place);
	const schema = {
		properties: Object.fromEntries(known.map((each) => [each.name, each.schema])),
		required: known.filter((each) => each.required).map((each) => each.name),
		additionalProperties: false,
	};
	check(forParameters, schema, Object.fromEntries(given), place);
}

function validate(request) {
	const [path, query] = request.target.split("?");
	const [operation, parts] = route(request.method.toLowerCase(), path);
	checkParameters(operation, "path", Object.entries(parts).map(([k, v]) => [k, decodeURIComponent(v)]));
	checkParameters(operation, "query", new URLSearchParams(query));
	if (request.body !== undefined || operation.requestBody?.required) {
		const content = operation.requestBody?.content[request.type];
		if (!content) throw new Error(`it takes no body of type ${request.type}`);
		check(forBodies, plain(content.schema), request.body, "body");
	}
	return operation.operationId;
}

const requests = JSON.parse(fs.readFileSync(0, "utf8"));
const seen = new Set();
for (const request of requests) {
	try {
		seen.add(validate(request));
	} catch (error) {
		console.error(`invalid: ${request.method} ${request.target}: ${error.message}`);
		process.exitCode = 1;
	}
}
console.log(`${requests.length} requests: ${[...seen].sort().join(" ")}`);
