// Reads a JSON list of FHIR bundles from stdin, and prints each one's errors and warnings.
import { readFileSync } from "node:fs";
import { readJson } from "@medplum/definitions";

// The package names this class as it loads, and Node.js 20 lacks it. Validation does not use it.
globalThis.WebSocket ??= class {};
const { indexStructureDefinitionBundle, validateResource } = await import("@medplum/core");

for (const part of ["types", "resources"]) {
  indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${part}.json`));
}

function issuesOf(resource) {
  try {
    return validateResource(resource);
  } catch (error) {
    if (!error.outcome) throw error;
    return error.outcome.issue;
  }
}

const describe = (issue) => `${issue.severity}: ${issue.expression}: ${issue.details.text}`;
// Each entry by itself too, since a resource's own invariants are skipped inside a bundle.
const withEntries = (bundle) => [bundle, ...bundle.entry.map((entry) => entry.resource)];
const bundles = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(bundles.map((it) => withEntries(it).flatMap(issuesOf).map(describe))));
