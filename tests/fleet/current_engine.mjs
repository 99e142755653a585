// node current_engine.mjs FOLDER PORT
// Runs a current ClickHouse engine, which the package chdb embeds, behind as much of the HTTP interface as opsuite uses.
// Debian's server is from 2018, so this shows that the same SQL still runs. It has no users and no cluster.
import {writeFileSync} from "node:fs";
import {createServer} from "node:http";
import {buffer} from "node:stream/consumers";
import {gunzipSync} from "node:zlib";
import chdb from "chdb";

const [folder, port] = process.argv.slice(2);
const engine = new chdb.Session(`${folder}/data`);
const SETTINGS = ["insert_distributed_sync", "skip_unavailable_shards"];

function insert(statement, bytes) {
  writeFileSync(`${folder}/rows`, bytes);
  engine.query(statement.replace(/ FORMAT (\w+)$/, ` FROM INFILE '${folder}/rows' FORMAT $1`));
}

async function answer(request) {
  const parameters = new URL(request.url, "http://localhost").searchParams;
  const sent = await buffer(request);
  const body = request.headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
  const sql = parameters.get("query") ?? body.toString();
  engine.query(`USE \`${parameters.get("database") ?? "default"}\``);
  for (const name of SETTINGS.filter((setting) => parameters.has(setting))) engine.query(`SET ${name} = ${parameters.get(name)}`);
  if (/^INSERT .* FORMAT \w+$/.test(sql)) return insert(sql, body);

  const isForm = request.headers["content-type"]?.startsWith("multipart/");
  for (const [name, file] of isForm ? await new Response(body, {headers: request.headers}).formData() : []) {
    engine.query(`DROP TEMPORARY TABLE IF EXISTS ${name}`);
    engine.query(`CREATE TEMPORARY TABLE ${name} (${parameters.get(`${name}_structure`)})`);
    if (file.size) insert(`INSERT INTO ${name} FORMAT RowBinary`, Buffer.from(await file.arrayBuffer()));
  }
  return (await engine.queryAsync(sql, {format: "TabSeparated"})).bytes();
}

// The engine has one session, so requests take turns.
let last = Promise.resolve();
createServer((request, response) => {
  last = last.then(() => answer(request)).then(
    (bytes) => response.end(bytes),
    (failure) => response.writeHead(500).end(String(failure.message).replace(/^.*?(?=Code: )/s, "")));
}).listen(Number(port), "127.0.0.1");
