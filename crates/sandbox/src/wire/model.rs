//! The API models, read from the installed botocore.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::OnceLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Number;

use crate::error::{AwsError, Result};
use crate::tools;

/// Each service's name in botocore, and the name that its requests are signed for.
const SERVICES: [(&str, &str); 24] = [
    ("acm", "acm"),
    ("autoscaling", "autoscaling"),
    ("dynamodb", "dynamodb"),
    ("ec2", "ec2"),
    ("ecr", "ecr"),
    ("efs", "elasticfilesystem"),
    ("eks", "eks"),
    ("elasticache", "elasticache"),
    ("elbv2", "elasticloadbalancing"),
    ("elb", "elasticloadbalancing"),
    ("events", "events"),
    ("iam", "iam"),
    ("kms", "kms"),
    ("logs", "logs"),
    ("rds", "rds"),
    ("resourcegroupstaggingapi", "tagging"),
    ("route53", "route53"),
    ("s3", "s3"),
    ("s3control", "s3"),
    ("secretsmanager", "secretsmanager"),
    ("sns", "sns"),
    ("sqs", "sqs"),
    ("ssm", "ssm"),
    ("sts", "sts"),
];

#[derive(Deserialize)]
pub(crate) struct Model {
    #[serde(skip)]
    pub name: &'static str,
    pub metadata: Metadata,
    pub operations: BTreeMap<String, Operation>,
    pub shapes: HashMap<String, Shape>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Metadata {
    pub protocol: Protocol,
    pub api_version: String,
    pub json_version: Option<String>,
    pub target_prefix: Option<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Protocol {
    Ec2,
    Query,
    // Every service that prefers CBOR also speaks JSON.
    #[serde(alias = "smithy-rpc-v2-cbor")]
    Json,
    RestJson,
    RestXml,
}

#[derive(Deserialize)]
pub(crate) struct Operation {
    pub name: String,
    pub http: Route,
    pub input: Option<Member>,
    pub output: Option<Member>,
    #[serde(default)]
    pub deprecated: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Route {
    pub method: String,
    pub request_uri: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Shape {
    #[serde(rename = "type")]
    pub kind: String,
    pub members: BTreeMap<String, Member>,
    pub member: Member,
    pub key: Member,
    pub value: Member,
    pub required: Vec<String>,
    #[serde(rename = "enum")]
    pub choices: Vec<String>,
    pub min: Option<Number>,
    pub max: Option<Number>,
    pub pattern: Option<String>,
    pub flattened: bool,
    pub sensitive: bool,
    pub error: Option<ErrorInfo>,
    #[serde(skip)]
    pub compiled_pattern: OnceLock<Option<Regex>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Member {
    pub shape: String,
    pub location: Option<String>,
    pub location_name: Option<String>,
    pub query_name: Option<String>,
    pub result_wrapper: Option<String>,
    pub flattened: bool,
    pub documentation: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ErrorInfo {
    pub code: Option<String>,
    pub http_status_code: Option<u16>,
}

impl Member {
    pub(crate) fn wire_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.location_name.as_deref().unwrap_or(name)
    }
}

impl Model {
    pub(crate) fn named(name: &str) -> Result<&'static Self> {
        static MODELS: [OnceLock<Result<Model>>; SERVICES.len()] = [const { OnceLock::new() }; SERVICES.len()];
        let index = SERVICES.iter().position(|service| service.0 == name);
        let index = index.ok_or_else(|| AwsError::not_implemented(format!("the service '{name}'")))?;
        MODELS[index].get_or_init(|| load(SERVICES[index].0).map_err(AwsError::broken)).as_ref().map_err(Clone::clone)
    }

    pub(crate) fn signed_as(signing_name: &str) -> Result<&'static Self> {
        Self::named(SERVICES.iter().find(|service| service.1 == signing_name).map_or(signing_name, |service| service.0))
    }

    pub(crate) fn signing_name(&self) -> &'static str {
        SERVICES.iter().find(|service| service.0 == self.name).map_or(self.name, |service| service.1)
    }

    pub(crate) fn operation(&self, action: &str) -> Result<&Operation> {
        let unknown =
            || AwsError::new("InvalidAction", format!("The action {action} is not valid for this web service."));
        self.operations.get(action).ok_or_else(unknown)
    }

    pub(crate) fn shape(&self, member: &Member) -> &Shape {
        &self.shapes[&member.shape]
    }

    pub(crate) fn input_member(&self, action: &str, name: &str) -> Option<&Member> {
        self.shape(self.operations.get(action)?.input.as_ref()?).members.get(name)
    }

    pub(crate) fn status_of(&self, code: &str) -> Option<u16> {
        self.shapes.iter().find_map(|(name, shape)| {
            let error = shape.error.as_ref()?;
            error.http_status_code.filter(|_| error.code.as_ref().unwrap_or(name) == code)
        })
    }
}

fn load(name: &'static str) -> io::Result<Model> {
    let folder = tools::package("client", "botocore/data").join(name);
    let versions = std::fs::read_dir(&folder)?.flatten().map(|entry| entry.path().join("service-2.json.gz"));
    let newest = versions.max().ok_or_else(|| io::Error::other(format!("{} is empty", folder.display())))?;
    Ok(Model { name, ..tools::read_packed_json(&newest)? })
}
