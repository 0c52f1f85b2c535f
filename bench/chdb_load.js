// Loads v3 lines into ClickHouse's engine: node chdb_load.js SCHEMA RECORDS FOLDER
const { readFileSync } = require("node:fs");
const { Session } = require("chdb");

const [schema, records, folder] = process.argv.slice(2);
const engine = new Session(folder);
const quoted = `'${records.replace(/['\\]/g, "\\$&")}'`;

engine.query(readFileSync(schema, "utf8"));
engine.query(`INSERT INTO benchmark.oss_ci_benchmark_v3 FROM INFILE ${quoted} FORMAT JSONEachRow`);
console.log(engine.query("SELECT count() FROM benchmark.oss_ci_benchmark_v3", "TSV"));
