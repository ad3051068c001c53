// A scripted model for real agents, on loopback: node agent-model.js FOLDER.
// It speaks Anthropic's Messages for Claude Code, OpenAI's Responses for Codex, Gemini's own
// format for Gemini CLI, and chat completions for opencode.
// FOLDER/script.json is a list of { when, call: { name, input }, text }. The rule whose `when`
// comes last in what the model was told applies: first its call, if it has one, and then its text.
// The port goes to FOLDER/port, each request to a line of FOLDER/requests, and its headers to
// one of FOLDER/heads.
// FOLDER/tokens gets a line with the tokens of each reply. If there is a FOLDER/key, a request
// without that key is refused. If there is a FOLDER/slow, each reply takes a while, and FOLDER/open
// gets a line with the number of requests that are open.
const fs = require('fs');
const http = require('http');

const folder = process.argv[2];
let calls = 0, open = 0;

// The counts differ from reply to reply, so that a sum shows one that is missed or counted twice.
function spend() {
	const [input, output] = [1000 + 7 * ++calls, 10 + calls];

	fs.appendFileSync(`${folder}/tokens`, `${input + output}\n`);
	return { input, output };
}

// `items` are the request's messages or input. Returns a rule's call, or its text.
function choose(items, isResult) {
	const rules = JSON.parse(fs.readFileSync(`${folder}/script.json`));
	let called = false;

	for (const item of [...items].reverse()) {
		if (isResult(item)) {
			called = true;
			continue;
		}
		if (item.role !== 'user')
			continue;
		const said = JSON.stringify(item.content ?? item.parts);
		const [rule] = rules.filter((each) => said.includes(each.when))
			.sort((a, b) => said.lastIndexOf(b.when) - said.lastIndexOf(a.when));
		if (rule)
			return rule.call && !called ? { call: rule.call } : { text: rule.text };
	}
	return { text: 'No rule applies.' };
}

function messages(body, send) {
	const hasResult = (item) => Array.isArray(item.content) &&
		item.content.some((block) => block.type === 'tool_result');
	// A request without tools is for a title, or for the classifier of commands.
	const { call, text } = body.tools?.length ? choose(body.messages, hasResult) :
		{ text: '<block>no</block>' };
	const { input, output } = spend();
	const usage = { input_tokens: input - 500, cache_read_input_tokens: 500, output_tokens: output };
	const message = { id: `msg_${calls}`, type: 'message', role: 'assistant', model: body.model, usage };

	if (!body.stream)
		return { ...message, content: [{ type: 'text', text }], stop_reason: 'end_turn' };
	send('message_start', { message: { ...message, content: [] } });
	if (call) {
		send('content_block_start', { index: 0,
			content_block: { type: 'tool_use', id: `toolu_${calls}`, name: call.name, input: {} } });
		send('content_block_delta', { index: 0,
			delta: { type: 'input_json_delta', partial_json: JSON.stringify(call.input) } });
	} else {
		send('content_block_start', { index: 0, content_block: { type: 'text', text: '' } });
		send('content_block_delta', { index: 0, delta: { type: 'text_delta', text } });
	}
	send('content_block_stop', { index: 0 });
	send('message_delta', { delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage });
	send('message_stop', {});
}

function responses(body, send) {
	const { call, text } = choose(body.input, (item) => item.type === 'function_call_output');
	const { input, output } = spend();
	const id = `item_${calls}`;
	let item = { type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text }] };

	if (call)
		item = { type: 'function_call', id, call_id: id, name: call.name, namespace: call.namespace,
			arguments: JSON.stringify(call.input) };
	send('response.created', { response: { id } });
	if (!call) {
		send('response.output_item.added', { item: { ...item, content: [] } });
		send('response.output_text.delta', { delta: text });
	}
	send('response.output_item.done', { item });
	send('response.completed', { response: { id,
		usage: { input_tokens: input, output_tokens: output, total_tokens: input + output } } });
}

function chat(body, send) {
	const { call, text } = body.tools?.length ? choose(body.messages, (item) => item.role === 'tool') :
		{ text: 'A title' };
	const { input, output } = spend();
	const delta = { role: 'assistant', content: text };

	if (call)
		delta.tool_calls = [{ index: 0, id: `call_${calls}`, type: 'function',
			function: { name: call.name, arguments: JSON.stringify(call.input) } }];
	send(undefined, { choices: [{ index: 0, delta }] });
	send(undefined, { choices: [{ index: 0, delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }] });
	send(undefined, { choices: [], usage: { prompt_tokens: input, completion_tokens: output } });
}

function gemini(body, send) {
	const hasResult = (item) => item.parts.some((part) => part.functionResponse);
	// A request that is not streamed asks which model should answer.
	const { call, text } = body.stream ? choose(body.contents, hasResult) :
		{ text: '{"complexity_reasoning":"Easy","complexity_score":1,"reasoning":"Easy","model_choice":"flash"}' };
	const { input, output } = spend();
	const part = call ? { functionCall: { name: call.name, args: call.input } } : { text };
	const reply = { candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
		usageMetadata: { promptTokenCount: input, candidatesTokenCount: output - 3, thoughtsTokenCount: 3,
			totalTokenCount: input + output } };

	if (!body.stream)
		return reply;
	send(undefined, reply);
}

// Each refresh token works once, and only the newest access token is taken as the key.
function refresh(body, response) {
	const newest = fs.readFileSync(`${folder}/refresh-token`, 'utf8').trim();
	const claims = Buffer.from(JSON.stringify({ exp: 4000000000, n: ++calls })).toString('base64url');
	const tokens = { access_token: `e30.${claims}.x`, refresh_token: `${newest}+`, expires_in: 28800 };

	fs.appendFileSync(`${folder}/refreshes`, `${body.refresh_token}\n`);
	if (body.refresh_token !== newest)
		return response.writeHead(401).end('{"error":{"code":"refresh_token_reused"}}');
	fs.writeFileSync(`${folder}/refresh-token`, tokens.refresh_token);
	fs.writeFileSync(`${folder}/key`, tokens.access_token);
	response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(tokens));
}

function hasKey({ headers }) {
	if (!fs.existsSync(`${folder}/key`))
		return true;
	const key = fs.readFileSync(`${folder}/key`, 'utf8').trim();
	return [headers['x-api-key'], headers['x-goog-api-key'], headers.authorization?.slice('Bearer '.length)]
		.includes(key);
}

const formats = { '/v1/messages': messages, '/v1/responses': responses, '/v1/chat/completions': chat };

const server = http.createServer(async (request, response) => {
	const format = /generateContent/i.test(request.url) ? gemini : formats[request.url.split('?')[0]];
	const text = Buffer.concat(await request.toArray()).toString();

	fs.appendFileSync(`${folder}/heads`, `${JSON.stringify({ url: request.url, ...request.headers })}\n`);
	if (/\/config\/(bundle|requirements)$/.test(request.url) && hasKey(request))
		return response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
	if (request.url.endsWith('/oauth/token'))
		return refresh(JSON.parse(text), response);
	if (!format || request.method !== 'POST')
		return response.writeHead(404).end();
	if (!hasKey(request))
		return response.writeHead(401).end('{"error":{"message":"wrong key"}}');
	const body = JSON.parse(text);
	body.stream ||= request.url.includes(':stream');
	fs.appendFileSync(`${folder}/requests`, `${JSON.stringify(body)}\n`);
	if (fs.existsSync(`${folder}/slow`)) {
		fs.appendFileSync(`${folder}/open`, `${++open}\n`);
		await new Promise((resolve) => setTimeout(resolve, 1000));
		open--;
	}
	response.setHeader('content-type', body.stream ? 'text/event-stream' : 'application/json');
	const whole = format(body, (type, data) =>
		response.write(`${type ? `event: ${type}\n` : ''}data: ${JSON.stringify({ type, ...data })}\n\n`));
	response.end(whole && JSON.stringify(whole));
});
server.listen(0, '127.0.0.1', () => fs.writeFileSync(`${folder}/port`, `${server.address().port}`));
