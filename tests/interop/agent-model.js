// A scripted model for real agents, on loopback: node agent-model.js FOLDER.
// It speaks Anthropic's Messages for Claude Code, and OpenAI's Responses for Codex.
// FOLDER/script.json is a list of { when, call: { name, input }, text }. The rule whose `when`
// comes last in what the model was told applies: first its call, if it has one, and then its text.
// The port goes to FOLDER/port, and each request to a line of FOLDER/requests.
const fs = require('fs');
const http = require('http');

const folder = process.argv[2];
let calls = 0;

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
		const said = JSON.stringify(item.content);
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
	const usage = { input_tokens: 100, output_tokens: 10 };
	const message = { id: `msg_${++calls}`, type: 'message', role: 'assistant', model: body.model, usage };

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
	const id = `item_${++calls}`;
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
	send('response.completed', { response: { id } });
}

const formats = { '/v1/messages': messages, '/v1/responses': responses };

const server = http.createServer(async (request, response) => {
	const format = formats[request.url.split('?')[0]];
	const text = Buffer.concat(await request.toArray()).toString();

	if (!format || request.method !== 'POST')
		return response.writeHead(404).end();
	const body = JSON.parse(text);
	fs.appendFileSync(`${folder}/requests`, `${JSON.stringify(body)}\n`);
	response.setHeader('content-type', body.stream ? 'text/event-stream' : 'application/json');
	const whole = format(body, (type, data) =>
		response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`));
	response.end(whole && JSON.stringify(whole));
});
server.listen(0, '127.0.0.1', () => fs.writeFileSync(`${folder}/port`, `${server.address().port}`));
