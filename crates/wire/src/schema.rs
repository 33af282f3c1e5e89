//! The schema of a command's arguments, and reading arguments by it.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tallybook_domain::{Error, Result};

pub type Object = Map<String, Value>;

/// A flat JSON Schema with no references or unions, which some model providers refuse.
#[derive(Debug, Clone)]
pub struct Schema {
    properties: Object,
    required: Vec<Value>,
    /// Optional arguments for which `""` is a value.
    keeps_empty: Vec<&'static str>,
}

impl Schema {
    /// `T` is a struct of strings, named values, flags, counts, lists of strings and objects.
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::default().with(|it| it.inline_subschemas = true);
        let whole = settings.into_generator().into_root_schema_for::<T>().to_value();
        let mut properties = whole["properties"].as_object().cloned().unwrap_or_default();
        for property in properties.values_mut().filter_map(Value::as_object_mut) {
            property.retain(|name, _| matches!(&**name, "type" | "description" | "enum" | "items"));
            if let Some(Value::Array(type_or_null)) = property.get("type") {
                property["type"] = type_or_null[0].clone();
            }
        }
        let required = whole["required"].as_array().cloned().unwrap_or_default();
        Self { properties, required, keeps_empty: Vec::new() }
    }

    pub fn requiring(mut self, name: &str) -> Self {
        self.required.push(name.into());
        self
    }

    /// For the named arguments, `""` is passed on as a value, as on the command line, and does not
    /// mean omitted.
    pub fn keeping_empty(mut self, names: &[&'static str]) -> Self {
        self.keeps_empty.extend(names);
        self
    }

    pub fn has(&self, name: &str) -> bool {
        self.properties.contains_key(name)
    }

    /// Removes an argument, and gives its schema.
    pub fn take(&mut self, name: &str) -> Value {
        self.required.retain(|it| it != name);
        self.properties.remove(name).unwrap_or_default()
    }

    /// The schema leaves `additionalProperties` open, since a host's hook may add an argument that
    /// the transport removes again.
    pub fn to_json(&self) -> Object {
        let mut schema = Object::new();
        schema.insert("type".into(), json!("object"));
        schema.insert("properties".into(), json!(self.properties));
        if !self.required.is_empty() {
            schema.insert("required".into(), json!(self.required));
        }
        schema
    }

    /// Reads arguments as clients really send them. Each is taken as the type that the schema
    /// gives it, so `"[\"a\"]"` is a list where a list is wanted and text where text is. `null`
    /// means left out, as does `""` for an optional argument that does not keep it.
    pub fn read<T: DeserializeOwned>(&self, arguments: Object) -> Result<T> {
        let mut typed = Object::new();
        for (name, value) in arguments {
            let Some(property) = self.properties.get(&name) else {
                let shown: String = name.chars().take(64).collect();
                return Err(self.refusal(format!("there is no argument `{shown}`")));
            };
            let keeps_empty = self.is_required(&name) || self.keeps_empty.contains(&name.as_str());
            if value.is_null() || (value == "" && !keeps_empty) {
                continue;
            }
            let wrong = || self.refusal(format!("`{name}` must be {}", expectation(property)));
            let value = conform(value, property).ok_or_else(wrong)?;
            typed.insert(name, value);
        }
        let is_missing = |name: &&String| self.is_required(name) && !typed.contains_key(*name);
        if let Some(name) = self.properties.keys().find(is_missing) {
            let wanted = expectation(&self.properties[name]);
            return Err(self.refusal(format!("`{name}` is missing; it must be {wanted}")));
        }
        serde_json::from_value(typed.into()).map_err(|error| self.refusal(error.to_string()))
    }

    fn is_required(&self, name: &str) -> bool {
        self.required.iter().any(|it| it == name)
    }

    fn refusal(&self, message: String) -> Error {
        let listed = |name: &String| {
            if self.is_required(name) { format!("{name} (required)") } else { name.clone() }
        };
        let names: Vec<_> = self.properties.keys().map(listed).collect();
        Error::invalid(message).hint(match names.is_empty() {
            true => "It takes no arguments.".into(),
            false => format!("The arguments are: {}.", names.join(", ")),
        })
    }
}

fn conform(value: Value, property: &Value) -> Option<Value> {
    if let Some(names) = property["enum"].as_array() {
        let given = value.as_str()?.trim();
        let is_given =
            |name: &&Value| name.as_str().is_some_and(|it| it.eq_ignore_ascii_case(given));
        return names.iter().find(is_given).cloned();
    }
    let wanted = property["type"].as_str()?;
    let value = match value {
        Value::String(json) if wanted != "string" => serde_json::from_str(&json).ok()?,
        value => value,
    };
    match (wanted, value) {
        ("string", Value::Number(number)) => Some(whole(&number)?.to_string().into()),
        ("integer", Value::Number(number)) => Some(whole(&number)?.into()),
        ("array", Value::Array(items)) => {
            items.into_iter().map(|item| conform(item, &property["items"])).collect()
        }
        ("string", value @ Value::String(_))
        | ("boolean", value @ Value::Bool(_))
        | ("object", value @ Value::Object(_)) => Some(value),
        _ => None,
    }
}

/// Some clients have only floats, and write 5 as `5.0`.
fn whole(number: &serde_json::Number) -> Option<u64> {
    number.as_u64().or_else(|| number.as_f64()?.to_string().parse().ok())
}

fn expectation(property: &Value) -> String {
    if let Some(names) = property["enum"].as_array() {
        let names: Vec<_> = names.iter().filter_map(Value::as_str).collect();
        return format!("one of: {}", names.join(", "));
    }
    match property["type"].as_str() {
        Some("array") => r#"a list of strings, such as ["a", "b"]"#,
        Some("boolean") => "true or false",
        Some("integer") => "a whole number, not negative",
        Some("object") => "a JSON object",
        _ => "a string",
    }
    .into()
}
