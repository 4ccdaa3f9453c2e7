//! Seeded faults.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use crate::call::{Call, Verdict};
use crate::error::AwsError;
use crate::json::Fields;
use crate::wire::{Model, Protocol};

/// As a count of failures: every time.
pub const ALWAYS: u32 = u32::MAX;

/// What goes wrong. The default is nothing.
///
/// Whether the nth call of an action is hit depends only on the seed, however calls of other actions interleave.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// Chooses the calls that the three rates hit.
    pub seed: u64,
    /// The share of calls that are throttled.
    pub throttle_rate: f64,
    /// The share of calls that get a 500 or 503 and have no effect.
    pub server_error_rate: f64,
    /// The share of calls that take effect and then get a closed connection or a 500.
    pub lost_answer_rate: f64,
    /// Throttle at AWS's own rates, per action.
    pub aws_rate_limits: bool,
    /// How long a new EC2 resource, IAM role, policy, profile or provider, or KMS key is unknown to its own service.
    pub read_lag: Duration,
    /// How long a new role or instance profile, or a role's new policy, is unknown to other services.
    pub iam_lag: Duration,
    /// How many more NAT gateways are accepted and then fail, or [`ALWAYS`].
    pub failing_nat_gateways: u32,
    /// How many more node groups are accepted and then fail, or [`ALWAYS`].
    pub failing_node_groups: u32,
    /// How many calls of `PutTargets` report failure inside a successful answer.
    pub failing_targets: u32,
    /// How many more calls are taken before the credentials have expired.
    pub credentials_expire_after: Option<u64>,
    /// Make S3 ignore `If-Match` and `If-None-Match`, as some compatible stores do.
    pub ignore_s3_conditions: bool,
    /// Errors for named actions.
    pub scripted: Vec<Scripted>,
}

/// An error that the next calls of one action get instead of their effect.
#[derive(Clone, Debug)]
pub struct Scripted {
    /// `CreateRole`, or with its service, `iam:CreateRole`.
    pub action: String,
    /// What they are answered.
    pub error: AwsError,
    /// How many more calls get it, or [`ALWAYS`].
    pub times: u32,
}

impl Faults {
    /// Faults `rate` of all calls, in equal parts by throttling, server errors and lost answers.
    pub fn random(seed: u64, rate: f64) -> Self {
        let each = rate / 3.0;
        Self { seed, throttle_rate: each, server_error_rate: each, lost_answer_rate: each, ..Self::default() }
    }
}

/// Uses up one of a count of failures, if there is one left.
pub(crate) fn take(count: &mut u32) -> bool {
    let is_left = *count > 0;
    if is_left && *count != ALWAYS {
        *count -= 1;
    }
    is_left
}

#[derive(Default)]
pub(crate) struct Injector {
    pub faults: Faults,
    counts: HashMap<(&'static str, &'static str), u64>,
    /// Tokens left, and when.
    buckets: HashMap<(&'static str, &'static str), (f64, Instant)>,
}

impl Injector {
    pub(crate) fn new(faults: Faults) -> Self {
        Self { faults, ..Self::default() }
    }

    /// What happens to a call before its effect, and after.
    pub(crate) fn judge(&mut self, model: &Model, call: &Call) -> (Verdict, Verdict) {
        let fail = |error| (Verdict::Fail(error), Verdict::Proceed);
        match &mut self.faults.credentials_expire_after {
            Some(0) => return fail(expired(model)),
            Some(left) => *left -= 1,
            None => {}
        }
        for script in &mut self.faults.scripted {
            let (service, action) = script.action.split_once(':').unwrap_or((call.service, &script.action));
            if (service, action) == (call.service, call.action) && take(&mut script.times) {
                return fail(script.error.clone());
            }
        }
        if self.faults.aws_rate_limits && !self.take_token(call) {
            return fail(throttled(model));
        }
        let count = self.counts.entry((call.service, call.action)).or_default();
        *count += 1;
        let mut hasher = DefaultHasher::new();
        (self.faults.seed, call.service, call.action, count).hash(&mut hasher);
        let mut random = fastrand::Rng::with_seed(hasher.finish());
        let (roll, coin) = (random.f64(), random.bool());
        let Faults { throttle_rate, server_error_rate, lost_answer_rate, .. } = self.faults;
        if roll < throttle_rate {
            fail(throttled(model))
        } else if roll < throttle_rate + server_error_rate {
            fail(server_error(model, coin))
        } else if roll < throttle_rate + server_error_rate + lost_answer_rate {
            (Verdict::Proceed, if coin { Verdict::Drop } else { Verdict::Fail(server_error(model, false)) })
        } else {
            (Verdict::Proceed, Verdict::Proceed)
        }
    }

    fn take_token(&mut self, call: &Call) -> bool {
        let is_narrow = ["Filters", "MaxResults"].iter().any(|key| call.params.has(key));
        let (bucket, burst, refill) = match (call.service, call.action) {
            ("ec2", "CreateNatGateway" | "DeleteNatGateway") => (call.action, 10.0, 1.0),
            ("ec2", "CreateVpcEndpoint" | "DeleteVpcEndpoints") => (call.action, 4.0, 0.3),
            ("ec2", _) if call.changes() => (call.action, 50.0, 5.0),
            ("ec2", _) if is_narrow => (call.action, 100.0, 20.0),
            ("ec2", _) => (call.action, 50.0, 10.0),
            ("route53", "CreateHostedZone") => (call.action, 40.0, 2.0),
            ("route53", _) => ("", 50.0, 10.0),
            ("iam", _) if call.changes() => ("", 20.0, 10.0),
            ("eks", _) => (call.action, 20.0, 10.0),
            ("kms", "CreateKey" | "CreateAlias") => (call.action, 5.0, 5.0),
            ("logs", "CreateLogGroup" | "DescribeLogGroups") => (call.action, 10.0, 10.0),
            _ => return true,
        };
        let (tokens, since) = self.buckets.entry((call.service, bucket)).or_insert((burst, Instant::now()));
        *tokens = f64::min(burst, *tokens + std::mem::replace(since, Instant::now()).elapsed().as_secs_f64() * refill);
        let has_token = *tokens >= 1.0;
        *tokens -= f64::from(has_token);
        has_token
    }
}

fn is_json(model: &Model) -> bool {
    matches!(model.metadata.protocol, Protocol::Json | Protocol::RestJson)
}

fn throttled(model: &Model) -> AwsError {
    match model.name {
        "ec2" => AwsError::new("RequestLimitExceeded", "Request limit exceeded.").with_status(503),
        "s3" => AwsError::new("SlowDown", "Please reduce your request rate.").with_status(503),
        _ if is_json(model) => AwsError::new("ThrottlingException", "Rate exceeded"),
        _ => AwsError::new("Throttling", "Rate exceeded"),
    }
}

fn server_error(model: &Model, is_unavailable: bool) -> AwsError {
    let (status, code) = match (model.name, is_unavailable) {
        ("ec2", true) => (503, "Unavailable"),
        ("eks", true) => (503, "ServiceUnavailableException"),
        (_, true) => (503, "ServiceUnavailable"),
        ("ec2" | "s3", false) => (500, "InternalError"),
        ("eks", false) => (500, "ServerException"),
        (_, false) => (500, "InternalFailure"),
    };
    AwsError::new(code, "An internal error has occurred.").with_status(status)
}

fn expired(model: &Model) -> AwsError {
    let message = "The security token included in the request is expired";
    match model.name {
        "ec2" => AwsError::new("RequestExpired", "Request has expired."),
        "s3" => AwsError::new("ExpiredToken", "The provided token has expired."),
        "eks" => AwsError::new("ExpiredTokenException", message).with_status(403),
        _ if is_json(model) => AwsError::new("ExpiredTokenException", message),
        _ => AwsError::new("ExpiredToken", message).with_status(403),
    }
}

pub(crate) fn access_denied(model: &Model, caller: &str, action: &str) -> AwsError {
    let (status, code) = match model.metadata.protocol {
        Protocol::Ec2 => (403, "UnauthorizedOperation"),
        Protocol::Json => (400, "AccessDeniedException"),
        Protocol::RestJson => (403, "AccessDeniedException"),
        Protocol::Query | Protocol::RestXml => (403, "AccessDenied"),
    };
    let service = model.signing_name();
    AwsError::new(code, format!("User: {caller} is not authorized to perform: {service}:{action}")).with_status(status)
}
