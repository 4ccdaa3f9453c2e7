//! AWS's protocols, driven by the API models: HTTP in and out, JSON values with the models' field names between.

mod model;
mod query;
mod rest;
mod validate;
mod xml;

use serde_json::{Value, json};

pub(crate) use self::model::{Model, Protocol};
use self::model::{Operation, Shape};
use self::validate::Violation;
pub(crate) use self::xml::escape;
use crate::error::{Answer, AwsError, Result};
use crate::http::{self, Request, Response};
use crate::json::{Fields, uuid, without_nulls};

/// SQS still sends the codes of its former protocol, and those are what clients report.
const SQS_QUERY_CODES: [(&str, &str); 3] = [
    ("QueueDeletedRecently", "AWS.SimpleQueueService.QueueDeletedRecently;Sender"),
    ("QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue;Sender"),
    ("QueueNameExists", "QueueAlreadyExists;Sender"),
];

/// A decoded request.
pub(crate) struct Invocation {
    pub model: &'static Model,
    pub operation: &'static Operation,
    pub access_key: String,
    pub region: String,
    pub params: Value,
    pub request: Request,
}

impl Invocation {
    pub(crate) fn decode(request: Request) -> Result<Self> {
        let query = query::Form::parse(request.uri().query().unwrap_or_default().as_bytes());
        let authorization = http::header(request.headers(), "authorization");
        let credential =
            authorization.split_once("Credential=").map_or(query.text("X-Amz-Credential"), |split| split.1);
        let [access_key, _, region, service, ..] = credential.split('/').collect::<Vec<_>>()[..] else {
            return Err(AwsError::new("MissingAuthenticationToken", "The request is not signed.").with_status(403));
        };
        let mut model = Model::signed_as(service)?;
        if service == "s3" && request.uri().path().starts_with("/v20180820/") {
            model = Model::named("s3control")?;
        }
        let (operation, params) = match model.metadata.protocol {
            Protocol::Ec2 | Protocol::Query => {
                let form = if request.body().is_empty() { &query } else { &query::Form::parse(request.body()) };
                if model.name == "elbv2" && form.text("Version") != model.metadata.api_version {
                    model = Model::named("elb")?;
                }
                let operation = model.operation(form.text("Action"))?;
                (operation, operation.input.as_ref().map_or(json!({}), |input| form.decode(model, input)))
            }
            Protocol::Json => match request.uri().path().split_once("/operation/") {
                // CBOR, which only the emulator reads.
                Some((_, action)) => (model.operation(action)?, Value::Null),
                None => {
                    let action = http::header(request.headers(), "x-amz-target").rsplit('.').next().unwrap_or_default();
                    (model.operation(action)?, json_object(request.body())?)
                }
            },
            Protocol::RestJson | Protocol::RestXml => rest::decode(model, &request)?,
        };
        Ok(Self { model, operation, access_key: access_key.into(), region: region.into(), params, request })
    }

    pub(crate) fn action(&self) -> &'static str {
        &self.operation.name
    }

    /// The XML body of a REST call: the input's member `payload`, or else the input itself.
    pub(crate) fn xml_body(&self, payload: Option<&str>) -> Answer {
        let input = self.operation.input.as_ref().filter(|_| !self.request.body().is_empty());
        let member =
            input.and_then(|input| payload.map_or(Some(input), |name| self.model.shape(input).members.get(name)));
        let text = String::from_utf8_lossy(self.request.body());
        member.map_or(Ok(json!({})), |member| xml::decode_document(self.model, member, &text))
    }

    pub(crate) fn validate(&self) -> Result {
        let Some(input) = &self.operation.input else { return Ok(()) };
        if self.model.metadata.protocol == Protocol::RestXml || self.params.is_null() {
            return Ok(());
        }
        validate::check(self.model, input, &self.params, "").map_err(|violation| {
            let code = match (self.model.name, &violation) {
                ("ec2", Violation::Missing(_)) => "MissingParameter",
                ("ec2" | "rds" | "elasticache", _) => "InvalidParameterValue",
                ("logs", _) if self.action().ends_with("Resource") => "ValidationException",
                ("eks" | "logs" | "ecr", _) => "InvalidParameterException",
                _ if self.model.metadata.protocol == Protocol::Query => "ValidationError",
                _ => "ValidationException",
            };
            let (Violation::Missing(message) | Violation::Invalid(message)) = violation;
            AwsError::new(code, message)
        })
    }

    pub(crate) fn redacted_params(&self) -> Value {
        self.operation
            .input
            .as_ref()
            .map_or(json!({}), |input| validate::modelled(self.model, input, &self.params, true))
    }

    pub(crate) fn encode_answer(&self, answer: &Value) -> Response {
        let (model, action) = (self.model, self.action());
        let mut content = String::new();
        if let (Protocol::Ec2 | Protocol::Query, Some(output)) = (model.metadata.protocol, &self.operation.output) {
            xml::encode(model, output, answer, &mut content);
        }
        let id = uuid();
        let body = match model.metadata.protocol {
            Protocol::Ec2 => format!("<{action}Response><requestId>{id}</requestId>{content}</{action}Response>"),
            Protocol::Query => format!(
                "<{action}Response><{action}Result>{content}</{action}Result>\
                 <ResponseMetadata><RequestId>{id}</RequestId></ResponseMetadata></{action}Response>"
            ),
            _ => self
                .operation
                .output
                .as_ref()
                .map_or(json!({}), |output| validate::modelled(model, output, answer, false))
                .to_string(),
        };
        response(200, Some(model), body)
    }
}

fn json_object(body: &[u8]) -> Answer {
    match serde_json::from_slice(if body.is_empty() { b"{}" } else { body }) {
        Ok(object @ Value::Object(_)) => Ok(object),
        _ => Err(AwsError::new("SerializationException", "The body is not a JSON object.")),
    }
}

/// Text that is not of the shape's type stays text, for validation to refuse.
fn scalar(shape: &Shape, text: &str) -> Value {
    match shape.kind.as_str() {
        "boolean" | "integer" | "long" | "float" | "double" => {
            serde_json::from_str(&text.to_ascii_lowercase()).unwrap_or_else(|_| text.into())
        }
        _ => text.into(),
    }
}

fn scalar_text(shape: &Shape, value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => text.clone(),
        (_, Some(seconds)) if shape.kind == "timestamp" => {
            jiff::Timestamp::from_millisecond((seconds * 1e3) as i64).unwrap_or_default().to_string()
        }
        _ => value.to_string(),
    }
}

fn content_type(model: Option<&Model>) -> &'static str {
    match model.map(|model| (model.metadata.protocol, model.metadata.json_version.as_deref())) {
        Some((Protocol::Json, Some("1.0"))) => "application/x-amz-json-1.0",
        Some((Protocol::Json, _)) => "application/x-amz-json-1.1",
        Some((Protocol::RestJson, _)) => "application/json",
        _ => "text/xml",
    }
}

fn response(status: u16, model: Option<&Model>, body: String) -> Response {
    let builder = hyper::Response::builder().status(status).header("content-type", content_type(model));
    builder.header("x-amzn-requestid", uuid()).body(body.into()).unwrap_or_default()
}

pub(crate) fn encode_error(model: Option<&Model>, error: &AwsError) -> Response {
    let modelled = model.filter(|_| error.status == 400).and_then(|model| model.status_of(&error.code));
    let detail = format!("<Code>{}</Code><Message>{}</Message>", xml::escape(&error.code), xml::escape(&error.message));
    let body = match model.map(|model| (model.name, model.metadata.protocol)) {
        Some((_, Protocol::Ec2)) => format!("<Response><Errors><Error>{detail}</Error></Errors></Response>"),
        Some(("s3", _)) => format!("<Error>{detail}</Error>"),
        Some((_, Protocol::Json | Protocol::RestJson)) => {
            json!({"__type": error.code, "message": error.message}).to_string()
        }
        _ => format!("<ErrorResponse><Error><Type>Sender</Type>{detail}</Error></ErrorResponse>"),
    };
    let mut response = response(modelled.unwrap_or(error.status), model, body);
    if let Ok(code) = error.code.parse() {
        response.headers_mut().insert("x-amzn-errortype", code);
    }
    if let Some((_, code)) = SQS_QUERY_CODES.iter().find(|(code, _)| *code == error.code) {
        response.headers_mut().insert("x-amzn-query-error", hyper::header::HeaderValue::from_static(code));
    }
    response
}

/// A request for the emulator. Of the REST protocols only reads are built, from their path labels.
pub(crate) fn encode_request(model: &Model, action: &str, params: &Value) -> Result<Request> {
    let operation = model.operation(action)?;
    match model.metadata.protocol {
        Protocol::Ec2 | Protocol::Query => {
            let mut pairs =
                vec![("Action".into(), action.into()), ("Version".into(), model.metadata.api_version.clone())];
            if let Some(input) = &operation.input {
                query::encode(model, input, params, "", &mut pairs);
            }
            let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
            http::request("POST", "/", &[("content-type", "application/x-www-form-urlencoded")], body)
        }
        Protocol::Json => {
            let target = format!("{}.{action}", model.metadata.target_prefix.as_deref().unwrap_or_default());
            let headers = [("content-type", content_type(Some(model))), ("x-amz-target", &target)];
            http::request("POST", "/", &headers, without_nulls(params).to_string())
        }
        Protocol::RestJson | Protocol::RestXml => {
            let labels = params.as_object().into_iter().flat_map(|labels| labels.keys());
            let fill = |path: String, label: &String| path.replace(&format!("{{{label}}}"), params.text(label));
            http::request("GET", &labels.fold(operation.http.request_uri.clone(), fill), &[], String::new())
        }
    }
}

/// The error in an emulator's answer, if it is one.
pub(crate) fn decode_error(response: &Response) -> Option<AwsError> {
    let status = Some(response.status().as_u16()).filter(|status| *status >= 400)?;
    let text = String::from_utf8_lossy(response.body());
    let (code, message) = match json_object(response.body()) {
        Ok(body) => {
            let code = body.get_text("__type").unwrap_or(http::header(response.headers(), "x-amzn-errortype"));
            let code = code.split(['#']).next_back().and_then(|code| code.split(':').next());
            (code.map(String::from), body.get_text("message").or(body.get_text("Message")).map(String::from))
        }
        Err(_) => (xml::find(&text, "Code"), xml::find(&text, "Message")),
    };
    let code = code.filter(|code| !code.is_empty()).unwrap_or(status.to_string());
    Some(AwsError { status, code, message: message.unwrap_or(text.into()) })
}

pub(crate) fn decode_answer(model: &Model, action: &str, response: &Response) -> Answer {
    if let Some(error) = decode_error(response) {
        return Err(error);
    }
    match (model.metadata.protocol, &model.operation(action)?.output) {
        (_, None) => Ok(json!({})),
        (Protocol::Json | Protocol::RestJson, _) if response.body().as_ref() == b"null" => Ok(json!({})),
        (Protocol::Json | Protocol::RestJson, _) => json_object(response.body()),
        (_, Some(output)) => xml::decode_document(model, output, &String::from_utf8_lossy(response.body())),
    }
}
