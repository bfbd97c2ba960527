// Writes TypeScript types from the OpenAPI documents that the Go handlers generate.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const workspacePrefix = "/api/v1/workspaces/{workspace}/";

// The client knows its workspace, so pages write "/agents" for a route below it.
function withinWorkspace([path, operations]) {
  if (!path.startsWith(workspacePrefix)) return [path, operations];
  for (const operation of Object.values(operations)) {
    operation.parameters = operation.parameters?.filter((p) => p.in !== "path" || p.name !== "workspace");
  }
  return [path.slice(workspacePrefix.length - 1), operations];
}

// Go leaves an empty slice out, and so never sends null, for a field that is not required.
function dropNullArrays({ properties = {}, required = [] }) {
  for (const [name, property] of Object.entries(properties)) {
    if (property.items && !required.includes(name)) property.type = "array";
  }
}

async function write(file, document) {
  document.paths = Object.fromEntries(Object.entries(document.paths).map(withinWorkspace));
  Object.values(document.components.schemas).forEach(dropNullArrays);
  const types = await openapiTS(document, {
    rootTypes: true,
    rootTypesNoSchemaPrefix: true,
    defaultNonNullable: false,
  });
  writeFileSync(file, astToString(types));
}

const documents = JSON.parse(execFileSync("go", ["run", "../cmd/openapi"], { maxBuffer: Infinity }));
await write("src/api/schema.d.ts", documents.server);
await write("src/desktop/schema.d.ts", documents.local);
