//! The REST protocols, where the method, path, query and headers tell which operation is meant.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::model::{Model, Operation, Protocol};
use super::scalar;
use crate::error::{AwsError, Result};
use crate::http::{self, Request};

type Pairs = Vec<(String, String)>;

/// The operation, and its parameters apart from an XML or raw body.
pub(super) fn decode(model: &'static Model, request: &Request) -> Result<(&'static Operation, Value)> {
    let query: Pairs = form_urlencoded::parse(request.uri().query().unwrap_or("").as_bytes()).into_owned().collect();
    let (operation, labels, _) = (model.operations.values())
        .filter(|operation| operation.http.method == request.method().as_str() && !operation.deprecated)
        .filter_map(|operation| {
            let (path, fixed) = operation.http.request_uri.split_once('?').unwrap_or((&operation.http.request_uri, ""));
            let labels = match_path(path, request.uri().path())?;
            Some((operation, labels, specificity(model, operation, fixed, &query, request)?))
        })
        .min_by_key(|(.., specificity)| std::cmp::Reverse(*specificity))
        .ok_or_else(|| {
            AwsError::not_implemented(format!("{} {} of {}", request.method(), request.uri(), model.name))
        })?;

    let mut params = match model.metadata.protocol {
        Protocol::RestJson => super::json_object(request.body())?,
        _ => json!({}),
    };
    for (name, member) in operation.input.iter().flat_map(|input| &model.shape(input).members) {
        let (shape, wire_name) = (model.shape(member), member.wire_name(name));
        let named =
            |pairs: &Pairs| pairs.iter().filter(|pair| pair.0 == wire_name).map(|pair| pair.1.clone()).collect();
        let values: Vec<String> = match member.location.as_deref() {
            Some("uri") => named(&labels),
            Some("querystring") => named(&query),
            Some("header") if request.headers().contains_key(wire_name) => {
                vec![http::header(request.headers(), wire_name).to_owned()]
            }
            _ => continue,
        };
        match values.first() {
            Some(_) if shape.kind == "list" => params[name] = values.into(),
            Some(value) => params[name] = scalar(shape, value),
            None => {}
        }
    }
    Ok((operation, params))
}

fn match_path(pattern: &str, path: &str) -> Option<Pairs> {
    let mut labels = Pairs::new();
    let mut rest = path.strip_prefix('/')?;
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let is_greedy = part.ends_with("+}");
        let (segment, after) = rest.split_once('/').filter(|_| !is_greedy).unwrap_or((rest, ""));
        match part.strip_prefix('{') {
            Some(label) if !segment.is_empty() => labels.push((
                label.trim_end_matches(['+', '}']).into(),
                percent_decode_str(segment).decode_utf8_lossy().into(),
            )),
            None if part == segment => {}
            _ => return None,
        }
        rest = after;
    }
    rest.is_empty().then_some(labels)
}

/// How many required query keys and headers single the operation out; `None` if the request lacks one.
fn specificity(model: &Model, operation: &Operation, fixed: &str, query: &Pairs, request: &Request) -> Option<usize> {
    let has_key = |key: &str| query.iter().any(|pair| pair.0 == key);
    let mut present: Vec<bool> = form_urlencoded::parse(fixed.as_bytes()).map(|(key, _)| has_key(&key)).collect();
    if let Some(input) = operation.input.as_ref().map(|input| model.shape(input)) {
        for (name, member) in input.members.iter().filter(|(name, _)| input.required.contains(name)) {
            match member.location.as_deref() {
                Some("querystring") => present.push(has_key(member.wire_name(name))),
                Some("header") => present.push(request.headers().contains_key(member.wire_name(name))),
                _ => {}
            }
        }
    }
    present.iter().all(|&is_present| is_present).then_some(present.len())
}
