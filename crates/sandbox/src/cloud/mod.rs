//! One account as AWS would keep it: the emulator's resources, and what the front adds to them.
//!
//! An account answers one call at a time, which makes tokens, refusals and S3's conditional writes atomic.

mod autoscaling;

mod ec2;
mod ecr;
mod eks;
mod events;
mod iam;
mod images;
mod inventory;
mod kms;
mod logs;
mod managed_policies;
mod page;
mod route53;
mod s3;
mod secrets;
mod sqs;
mod stores;
mod sts;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use serde_json::Value;

pub use self::inventory::Leftover;
pub use self::sts::Identity;
use crate::emulator::{Emulator, Target};
use crate::error::{Answer, AwsError, Result};
use crate::faults::{self, Faults, Injector};
use crate::front::lock;
use crate::http::{Request, Response};
use crate::json::Fields;
use crate::timing::Timing;
use crate::wire::{self, Invocation, Model};

#[derive(Clone)]
pub(crate) struct SharedCloud(Arc<tokio::sync::Mutex<Cloud>>);

/// For what the account itself owns, and so must not keep it alive.
#[derive(Clone)]
pub(crate) struct WeakCloud(Weak<tokio::sync::Mutex<Cloud>>);

impl WeakCloud {
    pub(crate) fn upgrade(&self) -> Result<SharedCloud> {
        self.0.upgrade().map(SharedCloud).ok_or_else(|| AwsError::broken("the account is gone"))
    }
}

impl SharedCloud {
    pub(crate) fn new(emulator: Emulator, account: String, timing: Timing, injector: Arc<Mutex<Injector>>) -> Self {
        Self(Arc::new_cyclic(|weak| {
            tokio::sync::Mutex::new(Cloud {
                shared: WeakCloud(weak.clone()),
                caller: sts::Caller::user(Identity::Admin, "aws", &account),
                emulator,
                account,
                timing,
                injector,
                region: String::new(),
                here: Regional::default(),
                elsewhere: BTreeMap::new(),
                iam: iam::State::default(),
                buckets: BTreeSet::new(),
                bucket_policies: Default::default(),
                sessions: HashMap::new(),
                births: HashMap::new(),
                waits: Vec::new(),
                services_used: BTreeSet::new(),
                image_release: images::FIRST_RELEASE,
            })
        }))
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Cloud) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut cloud = self.0.clone().lock_owned().await;
        tokio::task::spawn_blocking(move || work(&mut cloud)).await.map_err(AwsError::broken)?
    }

    /// On a thread of its own, since the caller's may belong to another runtime.
    pub(crate) fn run_blocking<T: Send>(&self, work: impl FnOnce(&mut Cloud) -> T + Send) -> T {
        let result = std::thread::scope(|scope| scope.spawn(|| work(&mut self.0.blocking_lock())).join());
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

pub(crate) struct Cloud {
    shared: WeakCloud,
    emulator: Emulator,
    account: String,
    pub timing: Timing,
    injector: Arc<Mutex<Injector>>,
    /// Who makes the call in hand, and in which region.
    caller: sts::Caller,
    region: String,
    here: Regional,
    elsewhere: BTreeMap<String, Regional>,
    iam: iam::State,
    /// The names of its buckets. The emulator lets any account reach any bucket.
    buckets: BTreeSet<String>,
    bucket_policies: std::collections::BTreeMap<String, hyper::body::Bytes>,
    /// Assumed roles, by access key.
    sessions: HashMap<String, sts::Caller>,
    /// When each id or ARN came to be, for reads that lag.
    births: HashMap<String, Instant>,
    waits: Vec<Wait>,
    /// Region and service of every call so far: nothing can exist anywhere else.
    services_used: BTreeSet<(String, &'static str)>,
    image_release: u32,
}

#[derive(Default)]
struct Regional {
    ec2: ec2::State,
    data_services: stores::State,
    clusters: BTreeMap<String, eks::Cluster>,
    /// Auto Scaling groups, by name.
    groups: BTreeMap<String, Value>,

    /// How many instances have been launched.
    launches: u32,
    log_keys: HashMap<String, Value>,
    /// By ARN.
    cleared_secret_fields: BTreeSet<(String, &'static str)>,
    /// Parameters and answer, by action and client token.
    tokens: HashMap<(&'static str, String), (Value, Value)>,
}

/// The end of a pending state. It takes effect before the first call that comes after it is due.
struct Wait {
    due: Instant,
    region: String,
    finish: Box<dyn FnOnce(&mut Cloud) -> Result + Send>,
}

impl Cloud {
    pub(crate) fn answer(&mut self, invocation: &Invocation) -> Result<Response> {
        let (model, action, params) = (invocation.model, invocation.action(), &invocation.params);
        self.catch_up(&invocation.region);
        self.services_used.insert((self.region.clone(), model.name));
        self.caller = self.identify(&invocation.access_key);
        if self.caller.is_read_only && crate::call::changes(action) {
            return Err(faults::access_denied(model, &self.caller.arn, action));
        }
        invocation.validate()?;
        let answer = match model.name {
            "ec2" => self.once(model, action, params, "ClientToken", ec2::answer),
            "eks" => self.once(model, action, params, "clientRequestToken", eks::answer),
            "autoscaling" => autoscaling::answer(self, action, params),
            "efs" => stores::efs::answer(self, action, params),
            "elasticache" => stores::cache::answer(self, action, params),
            "rds" => stores::rds::answer(self, action, params),
            "secretsmanager" => secrets::answer(self, action, params),
            "events" if events::ACTIONS.contains(&action) => events::answer(self, action, params),
            "iam" => iam::answer(self, action, params),
            "kms" => kms::answer(self, action, params),
            "logs" => logs::answer(self, action, params),
            "ecr" => return ecr::answer(self, invocation),
            "route53" => return route53::answer(self, invocation),
            "s3" => return s3::answer(self, invocation),
            "sqs" if sqs::ACTIONS.contains(&action) => sqs::answer(self, action, params),
            "sts" => sts::answer(self, action, params),
            "ssm" if images::asks_for_public(params) => images::answer_ssm(self, action, params),
            _ => return self.forward(invocation),
        };
        Ok(invocation.encode_answer(&answer?))
    }

    fn forward(&mut self, invocation: &Invocation) -> Result<Response> {
        let mut request = invocation.request.clone();
        if invocation.model.name == "s3" && self.faults(|faults| faults.ignore_s3_conditions) {
            request.headers_mut().remove("if-match");
            request.headers_mut().remove("if-none-match");
        }
        // Not every emulator looks at the condition of a delete.
        if invocation.action() == "DeleteObject"
            && let Some(wanted) = request.headers().get("if-match")
        {
            let mut head = request.clone();
            *head.method_mut() = hyper::Method::HEAD;
            head.headers_mut().remove("if-match");
            let current = self.send(invocation.model, "HeadObject", head)?;
            match current.headers().get("etag") {
                None => return Err(AwsError::new("NoSuchKey", "The specified key does not exist.").with_status(404)),
                Some(tag) if tag != wanted && wanted != "*" => {
                    return Err(AwsError::new(
                        "PreconditionFailed",
                        "At least one of the pre-conditions you specified did not hold",
                    )
                    .with_status(412));
                }
                Some(_) => drop(request.headers_mut().remove("if-match")),
            }
        }
        self.send(invocation.model, invocation.action(), request)
    }

    fn send(&mut self, model: &'static Model, action: &str, request: Request) -> Result<Response> {
        self.services_used.insert((self.region.clone(), model.name));
        self.emulator.send(Target { account: &self.account, region: &self.region, model, action }, request)
    }

    /// Calls the emulator.
    fn ask(&mut self, service: &str, action: &str, params: &Value) -> Answer {
        let model = Model::named(service)?;
        let response = self.send(model, action, wire::encode_request(model, action, params)?)?;
        // The action is in the model, so this code can only mean that the emulator lacks it.
        let lacks = |error: &AwsError| ["InvalidAction", "UnknownOperationException"].contains(&error.code.as_str());
        wire::decode_answer(model, action, &response)
            .map_err(|error| if lacks(&error) { self.emulator.lacks(service, action) } else { error })
    }

    /// Answers a call, or repeats the first answer if its client token was seen before.
    fn once(
        &mut self,
        model: &Model,
        action: &'static str,
        params: &Value,
        token_field: &str,
        answer: fn(&mut Self, &str, &Value) -> Answer,
    ) -> Answer {
        let Some(token) = params.get_text(token_field) else { return answer(self, action, params) };
        let (lengths, invalid, mismatch) = match model.name {
            "eks" => (33..=126, "InvalidParameterException", "InvalidParameterException"),
            _ if action.contains("LaunchTemplate") => (1..=128, "InvalidParameterValue", "IdempotentParameterMismatch"),
            _ => (1..=64, "InvalidParameterValue", "IdempotentParameterMismatch"),
        };
        let (min, max) = (lengths.start(), lengths.end());
        require!(
            lengths.contains(&token.len()),
            invalid,
            "The client token must be between {min} and {max} characters."
        );
        let key = (action, token.to_owned());
        if let Some((first_params, first_answer)) = self.here.tokens.get(&key) {
            require!(first_params == params, mismatch, "The client token was already used with other parameters.");
            return Ok(first_answer.clone());
        }
        let result = answer(self, action, params)?;
        self.here.tokens.insert(key, (params.clone(), result.clone()));
        Ok(result)
    }

    /// Ends the waits that are due, and turns to a region.
    pub(crate) fn catch_up(&mut self, region: &str) {
        self.settle();
        self.enter(region);
    }

    /// Stops every cluster's Kubernetes.
    pub(crate) fn close(&mut self) {
        self.here.clusters.clear();
        self.elsewhere.clear();
    }

    fn enter(&mut self, region: &str) {
        if region != self.region {
            let state = std::mem::replace(&mut self.here, self.elsewhere.remove(region).unwrap_or_default());
            self.elsewhere.insert(std::mem::replace(&mut self.region, region.into()), state);
        }
    }

    fn partition(&self) -> &'static str {
        match &self.region {
            region if region.starts_with("cn-") => "aws-cn",
            region if region.starts_with("us-gov-") => "aws-us-gov",
            _ => "aws",
        }
    }

    fn arn(&self, service: &str, resource: &str) -> String {
        let region = if ["iam", "sts"].contains(&service) { "" } else { &self.region };
        format!("arn:{}:{service}:{region}:{}:{resource}", self.partition(), self.account)
    }

    fn faults<T>(&self, read: impl FnOnce(&mut Faults) -> T) -> T {
        read(&mut lock(&self.injector).faults)
    }

    fn note_birth(&mut self, id: &str) {
        self.births.insert(id.into(), Instant::now());
    }

    fn is_younger(&self, id: &str, age: Duration) -> bool {
        self.births.get(id).is_some_and(|birth| birth.elapsed() < age)
    }

    /// Whether something is too new for its own service to know of it.
    fn is_unreadable(&self, id: &str) -> bool {
        self.is_younger(id, self.faults(|faults| faults.read_lag))
    }

    /// Runs `finish` once the named wait of [`Timing`] has passed.
    fn after(&mut self, wait: &str, finish: impl FnOnce(&mut Self) -> Result + Send + 'static) {
        self.after_delay(self.timing.of(wait), finish);
    }

    fn after_delay(&mut self, delay: Duration, finish: impl FnOnce(&mut Self) -> Result + Send + 'static) {
        self.waits.push(Wait { due: Instant::now() + delay, region: self.region.clone(), finish: Box::new(finish) });
    }

    fn settle(&mut self) {
        while let Some((index, wait)) = self.waits.iter().enumerate().min_by_key(|(_, wait)| wait.due)
            && wait.due <= Instant::now()
        {
            let wait = self.waits.remove(index);
            self.enter(&wait.region);
            // What was pending may have been deleted since.
            if let Err(error) = crate::error::found((wait.finish)(self)) {
                eprintln!("sandbox: could not end a pending state: {error}");
            }
        }
    }

    pub(crate) fn finish_pending(&mut self) {
        let now = Instant::now();
        self.waits.sort_by_key(|wait| wait.due);
        self.waits.iter_mut().for_each(|wait| wait.due = now);
        self.settle();
    }
}
