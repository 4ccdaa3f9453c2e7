//! The third-party emulator behind the fronts.

use std::collections::HashSet;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use clap::ValueEnum;
use hyper::header::{AUTHORIZATION, HOST, HeaderName};

use crate::error::{AwsError, Result};
use crate::front::lock;
use crate::http::{self, Request, Response};
use crate::tools::{self, Supervisor};
use crate::wire::Model;

/// Which emulator to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "lower")]
pub enum EmulatorKind {
    /// moto, which has the most services.
    #[default]
    Moto,
    /// LocalStack, which lacks ECR.
    LocalStack,
    /// MiniStack, the fastest.
    MiniStack,
}

impl EmulatorKind {
    /// The name that `--emulator` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Moto => "moto",
            Self::LocalStack => "localstack",
            Self::MiniStack => "ministack",
        }
    }
}

/// A running emulator. It stops when the last handle is dropped, or when this process ends in any way.
#[derive(Clone)]
pub struct Emulator(Arc<Running>);

struct Running {
    kind: EmulatorKind,
    port: u16,
    next_account: AtomicU64,
    /// `service:Action` for each call that may be forwarded, where not all may.
    supported: Option<HashSet<String>>,
    process: Mutex<Option<Supervisor>>,
}

impl Emulator {
    /// Starts an emulator, installing it on first use.
    pub fn start(kind: EmulatorKind) -> io::Result<Self> {
        // moto's package also holds the catalogue of AWS-managed policies.
        tools::install(&["client", "kubectl", "moto", kind.name()])?;
        let mut process = Supervisor::start("emulate.py", kind.name())?;
        Model::named("ec2").map_err(io::Error::other)?;
        let supported = match kind {
            EmulatorKind::LocalStack => {
                Some(std::fs::read_to_string(tools::path("localstack/calls.txt"))?.lines().map(String::from).collect())
            }
            _ => None,
        };
        let [port] = process.ports()?;
        Ok(Self(Arc::new(Running {
            kind,
            port,
            next_account: 123_456_789_012.into(),
            supported,
            process: Mutex::new(Some(process)),
        })))
    }

    /// The one emulator of this process, of the kind that `EKSCTL_SANDBOX_EMULATOR` names (moto by default).
    ///
    /// # Panics
    /// If it cannot be started.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Emulator> = LazyLock::new(|| {
            let kind = std::env::var("EKSCTL_SANDBOX_EMULATOR").map_or(EmulatorKind::Moto, |name| {
                EmulatorKind::from_str(&name, true).expect("EKSCTL_SANDBOX_EMULATOR is moto, localstack or ministack")
            });
            Emulator::start(kind).expect("the emulator starts")
        });
        &SHARED
    }

    /// Which emulator this is.
    pub fn kind(&self) -> EmulatorKind {
        self.0.kind
    }

    /// Stops the emulator now, for all its handles, and waits until it is gone.
    pub fn stop(&self) {
        lock(&self.0.process).take();
    }

    pub(crate) fn lacks(&self, service: &str, action: &str) -> AwsError {
        AwsError::not_implemented(format!("{service}:{action} on {}", self.kind().name()))
    }

    pub(crate) fn new_account(&self) -> String {
        self.0.next_account.fetch_add(1, Ordering::Relaxed).to_string()
    }

    /// Sends a request on as a call by `account`. Whatever host it names, it goes to the emulator's port.
    pub(crate) fn send(&self, to: Target<'_>, mut request: Request) -> Result<Response> {
        let Target { account, region, model, action } = to;
        let call = format!("{}:{action}", model.name);

        // LocalStack looks up its maker's host when it meets a call that it lacks.
        if self.0.supported.as_ref().is_some_and(|supported| !supported.contains(&call)) {
            return Err(self.lacks(model.name, action));
        }
        let scope = format!("{account}/20270101/{region}/{}/aws4_request", model.signing_name());
        let headers = request.headers_mut();
        for name in ["expect", "connection", "proxy-connection", "transfer-encoding", "accept-encoding"] {
            headers.remove(name);
        }
        headers.remove("x-amz-security-token");
        for (name, value) in [
            (AUTHORIZATION, format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0")),
            (HeaderName::from_static("x-moto-account-id"), account.to_owned()),
        ] {
            headers.insert(name, value.parse().map_err(AwsError::broken)?);
        }
        // Queue URLs are built from this header, and must lead back to the front.
        if model.name != "sqs" {
            headers.remove(HOST);
        }
        let response = http::send(self.0.port, request)?;
        let is_page = http::header(response.headers(), "content-type").starts_with("text/html");
        let is_crash = is_page && response.status().as_u16() >= 400 && response.body().starts_with(b"<!");
        if is_crash { Err(self.lacks(model.name, action)) } else { Ok(response) }
    }
}

/// Whose call a request is, and which.
pub(crate) struct Target<'a> {
    pub account: &'a str,
    pub region: &'a str,
    pub model: &'static Model,
    pub action: &'a str,
}
