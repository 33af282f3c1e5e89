//! The OpenAPI document, from the table of routes.

use serde_json::{Value, json};
use tallybook_domain::Code;
use tallybook_domain::creation::Disposition;
use tallybook_domain::gate::GateCode;
use tallybook_domain::limits::KEY_CHARS_MAX;
use tallybook_wire::{Object, problem};

use super::route::{Kind, Route};

pub(super) fn document(routes: &[Route]) -> Value {
    let open = |name, summary| {
        let responses = responses("200", "application/json", json!({"type": "object"}));
        json!({"get": {"operationId": name, "summary": summary, "security": [], "responses": responses}})
    };
    let mut paths = json!({
        "/healthz": open("health", "Whether the ledger can be read"),
        "/openapi.json": open("openapi", "This document"),
    });
    for route in routes {
        paths[route.path][route.method.as_str().to_lowercase()] = operation(route);
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Tallybook",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "An evidence ledger for teams of AI agents. Answers are the JSON of the command line.",
        },
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": {
                "Outcome": outcome(), "Problem": problem(),
                "Finding": finding(), "NextStep": next_step(),
            },
        },
    })
}

fn operation(route: &Route) -> Value {
    let (mut parameters, mut given) = (Vec::new(), route.schema.clone());
    if let Some((argument, name)) = route.in_path.zip(route.path.split(['{', '}']).nth(1)) {
        parameters.push(parameter(name, "path", true, given.take(argument)));
    }
    route.fixed.keys().for_each(|argument| drop(given.take(argument)));
    let (media_type, answer) = match route.kind {
        Kind::Write => ("application/json", json!({"$ref": "#/components/schemas/Outcome"})),
        Kind::Read(members) => ("application/json", json!({"type": "object", "required": members})),
        Kind::Stream => ("text/event-stream", json!({"type": "string"})),
        Kind::Internal => ("application/json", json!({"type": "object"})),
    };
    let mut operation = json!({
        "operationId": route.name,
        "summary": route.summary,
        "description": format!("Needs the scope `{}`.", route.scope),
        "security": [{"token": [route.scope]}],
        "responses": responses(route.status.as_str(), media_type, answer),
    });
    match route.kind {
        Kind::Write => {
            given.take("key");
            let about = "Makes a retry safe: the same key and request give the first result. Keys never expire.";
            let key = json!({"type": "string", "pattern": format!("^[!-~]{{1,{KEY_CHARS_MAX}}}$"), "description": about});
            parameters.push(parameter("Idempotency-Key", "header", route.needs_key, key));
            let mut schema = given.to_json();
            schema.insert("additionalProperties".into(), false.into());
            operation["requestBody"] = body(schema.contains_key("required"), schema);
        }
        Kind::Internal => {
            operation["x-internal"] = true.into();
            operation["requestBody"] = body(true, given.to_json());
        }
        Kind::Read(_) | Kind::Stream => {
            let arguments = given.to_json();
            let arguments = arguments["properties"].as_object().into_iter().flatten();
            parameters
                .extend(arguments.map(|(name, it)| parameter(name, "query", false, it.clone())));
        }
    }
    if route.kind == Kind::Stream {
        let id = json!({"type": "integer", "minimum": 0, "description": "Resume after this seq"});
        parameters.push(parameter("Last-Event-ID", "header", false, id));
    }
    operation["parameters"] = parameters.into();
    operation
}

fn parameter(name: &str, place: &str, required: bool, schema: Value) -> Value {
    json!({"name": name, "in": place, "required": required, "schema": schema})
}

fn body(required: bool, schema: Object) -> Value {
    json!({"required": required, "content": {"application/json": {"schema": schema}}})
}

fn responses(status: &str, media_type: &str, schema: Value) -> Value {
    let problem =
        json!({problem::CONTENT_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}});
    json!({
        status: {"description": "The answer", "content": {media_type: {"schema": schema}}},
        "4XX": {"description": "Refused; `code` says why", "content": problem},
        "503": {"description": "The store failed; retry with the same key", "content": problem},
    })
}

fn outcome() -> Value {
    json!({
        "type": "object",
        "description": "Each write adds the ids of what it made, such as `session_id` or `report_id`.",
        "required": ["disposition", "action_taken", "event_id"],
        "properties": {
            "disposition": {"type": "string", "enum": Disposition::NAMES},
            "action_taken": {"type": "boolean"},
            "event_id": {"type": "string"},
            "task_id": {"type": ["string", "null"]},
            "findings": findings(),
        },
    })
}

fn problem() -> Value {
    let text = json!({"type": "string"});
    json!({
        "type": "object",
        "description": "An RFC 9457 problem.",
        "required": ["type", "title", "status", "detail", "code", "hint", "next_step"],
        "properties": {
            "type": text, "title": text, "detail": text, "hint": text,
            "status": {"type": "integer"},
            "code": {"type": "string", "enum": Code::NAMES},
            "next_step": {"$ref": "#/components/schemas/NextStep"},
            "findings": findings(),
        },
    })
}

fn findings() -> Value {
    json!({
        "type": "array",
        "description": "What stops a task's acceptance.",
        "items": {"$ref": "#/components/schemas/Finding"},
    })
}

fn finding() -> Value {
    json!({
        "type": "object",
        "required": ["code", "message", "subject", "files", "next_step"],
        "properties": {
            "code": {"type": "string", "enum": GateCode::NAMES},
            "message": {"type": "string"},
            "subject": {"type": ["string", "null"], "description": "The id of a check or a task"},
            "files": {"type": "array", "items": {"type": "string"}},
            "next_step": {"$ref": "#/components/schemas/NextStep"},
        },
    })
}

fn next_step() -> Value {
    json!({
        "type": "object",
        "description": "A hint as data. Its other members, such as `task_id`, depend on `action`. A later version may add actions.",
        "required": ["action"],
        "properties": {
            "action": {"type": "string", "examples": ["check_reported", "accept_despite", "reject_task"]},
        },
    })
}
