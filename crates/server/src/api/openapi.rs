//! An operation is a route together with its description, so the OpenAPI document cannot drift from the router.

use std::sync::Arc;

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};
use sitemend_report::json::Document;

use crate::app::App;
use crate::problem::ErrorResult;

type Describe = fn(&mut SchemaGenerator) -> Schema;

pub struct Operation {
    pub path: &'static str,
    pub route: MethodRouter<Arc<App>>,
    id: &'static str,
    method: Method,
    summary: &'static str,
    query: Option<Describe>,
    body: Option<Content>,
    status: u16,
    reply: Option<Content>,
}

enum Content {
    Json(Describe),
    Other(&'static [&'static str]),
}

impl Operation {
    /// `request` is a method and a path, such as `GET /api/runs`.
    pub fn new<T: 'static>(id: &'static str, request: &'static str, handler: impl Handler<T, Arc<App>>) -> Self {
        let (method, path) = request.split_once(' ').expect("a method and a path");
        let method: Method = method.parse().expect("a known method");
        let route = on(MethodFilter::try_from(method.clone()).expect("a known method"), handler);
        Self { path, route, id, method, summary: "", query: None, body: None, status: 200, reply: None }
    }

    pub fn about(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    pub fn asks<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    pub fn takes<T: JsonSchema>(self) -> Self {
        Self { body: Some(Content::Json(SchemaGenerator::subschema_for::<T>)), ..self }
    }

    pub fn takes_media(self, types: &'static [&'static str]) -> Self {
        Self { body: Some(Content::Other(types)), ..self }
    }

    pub fn gives<T: JsonSchema>(self, status: u16) -> Self {
        Self { status, reply: Some(Content::Json(Document::<T>::json_schema)), ..self }
    }

    pub fn gives_media(self, types: &'static [&'static str]) -> Self {
        Self { reply: Some(Content::Other(types)), ..self }
    }

    fn parameters(&self, requests: &mut SchemaGenerator) -> Vec<Value> {
        let names = self.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let mut parameters: Vec<Value> = names
            .map(|name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } }))
            .collect();
        let query = self.query.map(|describe| describe(requests).to_value()).unwrap_or_default();
        for (name, schema) in query["properties"].as_object().into_iter().flatten() {
            let required = query["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
            parameters.push(json!({ "name": name, "in": "query", "required": required, "schema": schema }));
        }
        parameters
    }
}

impl Content {
    fn describe(&self, generator: &mut SchemaGenerator) -> Value {
        match self {
            Self::Json(describe) => json!({ "application/json": { "schema": describe(generator) } }),
            Self::Other(types) => types.iter().map(|media| (*media, json!({}))).collect(),
        }
    }
}

pub fn document(operations: &[Operation]) -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let (mut requests, mut replies) = (settings.clone().into_generator(), settings.for_serialize().into_generator());
    let error = Content::Json(Document::<ErrorResult>::json_schema).describe(&mut replies);
    let mut paths = json!({});
    for operation in operations {
        let mut reply = json!({ "description": "Success" });
        if let Some(content) = &operation.reply {
            reply["content"] = content.describe(&mut replies);
        }
        let mut described = json!({
            "operationId": operation.id,
            "summary": operation.summary,
            "parameters": operation.parameters(&mut requests),
            "responses": { operation.status.to_string(): reply, "default": { "$ref": "#/components/responses/Error" } },
        });
        if let Some(body) = &operation.body {
            described["requestBody"] = json!({ "content": body.describe(&mut requests) });
        }
        paths[operation.path][operation.method.as_str().to_lowercase()] = described;
    }
    let schemas: Map<String, Value> =
        requests.take_definitions(true).into_iter().chain(replies.take_definitions(true)).collect();
    json!({
        "openapi": "3.1.0",
        "info": { "title": "sitemend", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "responses": { "Error": { "description": "The request failed", "content": error } },
            "schemas": schemas,
        },
    })
}
