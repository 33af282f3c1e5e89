//! The OpenAPI document, from the table of routes.

use serde_json::{Value, json};
use tallybook_domain::limits::KEY_CHARS_MAX;
use tallybook_wire::{Object, problem};

use super::answers::{Answer, Components};
use super::route::{Kind, Route};

pub(super) fn document(routes: &[Route], health: Answer) -> Value {
    let mut components = Components::new();
    let mut open = |name, summary, answer| {
        let responses = responses("200", answer, &mut components);
        json!({"get": {"operationId": name, "summary": summary, "security": [], "responses": responses}})
    };
    let mut paths = json!({
        "/healthz": open("health", "Whether the ledger can be read", health),
        "/openapi.json": open("openapi", "This document", Answer::Opaque),
    });
    for route in routes {
        paths[route.path][route.method.as_str().to_lowercase()] = operation(route, &mut components);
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
            "schemas": components.finish(),
        },
    })
}

fn operation(route: &Route, components: &mut Components) -> Value {
    let (mut parameters, mut given) = (Vec::new(), route.schema.clone());
    if let Some((argument, name)) = route.in_path.zip(route.path.split(['{', '}']).nth(1)) {
        parameters.push(parameter(name, "path", true, given.take(argument)));
    }
    route.fixed.keys().for_each(|argument| drop(given.take(argument)));
    let mut operation = json!({
        "operationId": route.name,
        "summary": route.summary,
        "description": format!("Needs the scope `{}`.", route.scope),
        "security": [{"token": [route.scope]}],
        "responses": responses(route.status.as_str(), route.answer, components),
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
        Kind::Read | Kind::Stream => {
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

fn responses(status: &str, answer: Answer, components: &mut Components) -> Value {
    let problem =
        json!({problem::CONTENT_TYPE: {"schema": components.reference::<problem::Problem>()}});
    json!({
        status: {"description": "The answer", "content": components.content(answer)},
        "4XX": {"description": "Refused; `code` says why", "content": problem},
        "503": {"description": "The store failed; retry with the same key", "content": problem},
    })
}
