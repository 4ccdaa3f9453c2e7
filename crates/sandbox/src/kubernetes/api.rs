//! The front's own client of an API server, through the port of a `kubectl proxy`.

use serde_json::Value;

use crate::error::{Answer, AwsError, Result};
use crate::http;
use crate::json::{Fields, without_nulls};

#[derive(Clone, Copy)]
pub(super) struct Api(pub u16);

impl Api {
    fn call(self, method: &str, path: &str, content_type: &str, body: String) -> Answer {
        let response = http::send(self.0, http::request(method, path, &[("content-type", content_type)], body)?)?;
        let answer: Value = serde_json::from_slice(response.body()).map_err(AwsError::broken)?;
        require!(response.status().is_success(), answer.text("reason"), "{method} {path}: {}", answer.text("message"));
        Ok(answer)
    }

    pub(super) fn get(self, path: &str) -> Answer {
        self.call("GET", path, "application/json", String::new())
    }

    pub(super) fn list(self, path: &str) -> Result<Vec<Value>> {
        serde_json::from_value(self.get(path)?["items"].take()).map_err(AwsError::broken)
    }

    pub(super) fn create(self, path: &str, object: &Value) -> Result {
        self.call("POST", path, "application/json", without_nulls(object).to_string()).map(drop)
    }

    pub(super) fn replace(self, path: &str, object: &Value) -> Result {
        self.call("PUT", path, "application/json", object.to_string()).map(drop)
    }

    /// A JSON merge patch: null removes a field.
    pub(super) fn patch(self, path: &str, patch: &Value) -> Result {
        self.call("PATCH", path, "application/merge-patch+json", patch.to_string()).map(drop)
    }

    pub(super) fn delete(self, path: &str) -> Result {
        self.call("DELETE", &format!("{path}?gracePeriodSeconds=0"), "application/json", String::new()).map(drop)
    }
}

/// The path of a namespaced object, given the path that lists its kind in all namespaces.
pub(super) fn path_of(list_path: &str, object: &Value) -> String {
    let (group, plural) = list_path.rsplit_once('/').unwrap_or_default();
    format!("{group}/namespaces/{}/{plural}/{}", object["metadata"].text("namespace"), name_of(object))
}

pub(super) fn name_of(object: &Value) -> &str {
    object["metadata"].text("name")
}

pub(super) fn is_deleted(object: &Value) -> bool {
    object["metadata"].has("deletionTimestamp")
}
