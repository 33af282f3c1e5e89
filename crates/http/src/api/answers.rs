//! The schemas of answers, derived from the types that are serialised.
//!
//! Client generators handle unions badly, so each schema here is a plain object or an `enum`.

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};
use tallybook_domain::outcome::Outcome;
use tallybook_wire::Object;

const PLACE: &str = "/components/schemas";

/// What a route answers with when it succeeds.
#[derive(Clone, Copy)]
pub(super) enum Answer {
    /// A value of one type.
    Json(fn(&mut SchemaGenerator) -> Schema),
    /// An [`Outcome`] whose `Detail` is the variant of this name.
    Outcome(&'static str),
    /// Server-sent events, each with a value of one type as its data.
    Events(fn(&mut SchemaGenerator) -> Schema),
    /// An object that the document does not describe.
    Opaque,
}

impl Answer {
    pub fn json<T: JsonSchema>() -> Self {
        Self::Json(SchemaGenerator::subschema_for::<T>)
    }
}

/// Collects the schemas that the document's answers refer to.
pub(super) struct Components(SchemaGenerator);

impl Components {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12().for_serialize().with(|it| {
            it.definitions_path = PLACE.into();
            it.untagged_enum_variant_titles = true;
        });
        Self(settings.into_generator())
    }

    /// The `content` of a response.
    pub fn content(&mut self, answer: Answer) -> Value {
        let schema = match answer {
            Answer::Json(schema) => schema(&mut self.0).to_value(),
            Answer::Outcome(variant) => self.outcome(variant),
            Answer::Opaque => json!({"type": "object"}),
            Answer::Events(data) => {
                // OpenAPI 3.1 has no word for the items of a stream.
                let schema = json!({"type": "string", "x-event-data": data(&mut self.0)});
                return json!({"text/event-stream": {"schema": schema}});
            }
        };
        json!({"application/json": {"schema": schema}})
    }

    pub fn reference<T: JsonSchema>(&mut self) -> Schema {
        self.0.subschema_for::<T>()
    }

    pub fn finish(mut self) -> Object {
        let derived = self.0.take_definitions(false);
        let mut schemas = derived.clone();
        for schema in schemas.values_mut() {
            without_union(schema, &derived);
            let schema: &mut Schema = schema.try_into().expect("a definition is a schema");
            RecursiveTransform(reword).transform(schema);
        }
        schemas
    }

    fn outcome(&mut self, variant: &str) -> Value {
        let mut schema = Outcome::json_schema(&mut self.0);
        let variants = schema.get_mut("anyOf").and_then(Value::as_array_mut).expect("a union");
        variants.retain(|it| it["title"] == variant);
        assert_eq!(variants.len(), 1, "`Detail` has no variant `{variant}`");
        let name = format!("{}Outcome", if variant == "None" { "Plain" } else { variant });
        self.0.definitions_mut().insert(name.clone(), schema.to_value());
        json!({"$ref": format!("#{PLACE}/{name}")})
    }
}

/// Turns a union of names into an `enum`, and a union of objects into one object. That object has
/// the members of every variant, and requires those that every variant requires.
fn without_union(schema: &mut Value, definitions: &Object) {
    let union = schema.as_object_mut().and_then(|it| it.remove("oneOf").or(it.remove("anyOf")));
    let Some(Value::Array(mut variants)) = union else { return };
    if let Some(names) = names_of(&variants) {
        (schema["type"], schema["enum"]) = (json!("string"), names.into());
        return;
    }
    variants.iter_mut().for_each(|variant| without_union(variant, definitions));
    let required_by = |it: &Value| it["required"].as_array().cloned().unwrap_or_default();
    let mut required = required_by(&variants[0]);
    required.retain(|name| variants.iter().all(|it| required_by(it).contains(name)));
    required.extend(required_by(schema));

    // A variant that wraps a struct has its members by reference.
    let wrapped = |it: &Value| definitions.get(it["$ref"].as_str()?.rsplit('/').next()?);
    let mut forms = BTreeMap::<_, Vec<_>>::new();
    for part in variants.iter().chain(variants.iter().filter_map(wrapped)).chain([&*schema]) {
        for (name, form) in part["properties"].as_object().into_iter().flatten() {
            forms.entry(name.clone()).or_default().push(form.clone());
        }
    }
    schema["type"] = json!("object");
    schema["properties"] = forms.into_iter().map(|(name, it)| (name, any_of(it))).collect();
    schema["required"] = required.into();
}

fn names_of(variants: &[Value]) -> Option<Vec<Value>> {
    variants.iter().map(|it| it.get("const").cloned()).collect()
}

/// The schema of a member that has these forms in different variants.
fn any_of(mut forms: Vec<Value>) -> Value {
    if forms.len() == 1 {
        return forms.remove(0);
    }
    // A tag stays open, so that a client still reads an answer with a variant that is new to it.
    if let Some(names) = names_of(&forms) {
        return json!({"type": "string", "examples": names});
    }
    forms.iter_mut().filter_map(Value::as_object_mut).for_each(|it| drop(it.remove("description")));
    forms.sort_by_key(Value::to_string);
    forms.dedup();
    if forms.len() == 1 { forms.remove(0) } else { json!({"anyOf": forms}) }
}

/// Rewrites a doc comment for a reader of JSON: its first paragraph, with `null` for `None` and no
/// links to Rust items.
fn reword(schema: &mut Schema) {
    let Some(Value::String(text)) = schema.get_mut("description") else { return };
    let summary = text.split("\n\n").next().unwrap_or_default();
    let mut pieces = summary.split("`](");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let target_end = piece.find([' ', '\n']).unwrap_or(piece.len());
        plain += "`";
        plain += piece[..target_end].rfind(')').map_or(piece, |at| &piece[at + 1..]);
    }
    *text =
        plain.replace("[`", "`").replace("`]", "`").replace("`None`", "null").replace('\n', " ");
}
