//! The record of one AWS call, and a test's say in what becomes of it.

use serde::Serialize;
use serde_json::Value;

use crate::error::AwsError;

const READS: [&str; 9] = ["Describe", "List", "Get", "Head", "BatchGet", "Filter", "Search", "Simulate", "AssumeRole"];

/// One AWS call: a line of the request log.
#[derive(Clone, Debug, Serialize)]
pub struct Call {
    /// The service as boto3 names it: `ec2`, `eks`, `logs`.
    pub service: &'static str,
    /// The API's operation name.
    pub action: &'static str,
    /// The region that the request was signed for.
    pub region: String,
    /// When it arrived, in seconds since 1970.
    pub start: f64,
    /// When it was answered.
    pub end: f64,
    /// The answer's HTTP status; 0 if none was sent.
    pub status: u16,
    /// The error code, or `Dropped` if no answer was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The parameters, named and nested as in boto3. The bodies of S3 and Route 53 calls are left out.
    pub params: Value,
}

impl Call {
    /// Whether this is a call that changes something, as opposed to a read.
    pub fn changes(&self) -> bool {
        changes(self.action)
    }
}

pub(crate) fn changes(action: &str) -> bool {
    !READS.iter().any(|verb| action.starts_with(verb))
}

/// When a hook is asked about a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// It has arrived and has had no effect yet.
    Before,
    /// It has had its effect, or was refused, and the client has no answer yet.
    After,
}

/// What a hook decides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Go on as usual.
    Proceed,
    /// Close the connection with no answer.
    Drop,
    /// Never answer, and keep the connection open until the client goes away.
    Stall,
    /// Answer with this error.
    Fail(AwsError),
}
