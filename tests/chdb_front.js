// ClickHouse's SQL engine behind just enough HTTP for the tests: node chdb_front.js FOLDER PORT
const { createServer } = require("node:http");
const { text } = require("node:stream/consumers");
const { createGunzip } = require("node:zlib");
const { Session } = require("chdb");

const [folder, port] = process.argv.slice(2);
const engine = new Session(folder);

async function answer(request, reply) {
  const start = new URLSearchParams(request.url.split("?")[1]).get("query");
  const body = request.headers["content-encoding"] ? request.pipe(createGunzip()) : request;
  const statement = [start, await text(body)].filter(Boolean).join("\n");
  try {
    reply.end(engine.query(statement, "TSV"));
  } catch (error) {
    reply.writeHead(500).end(error.message);
  }
}

createServer(answer).listen(Number(port), "127.0.0.1");
