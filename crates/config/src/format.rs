//! Rules for a single text, named by `x-format` in the model. They judge shape only: `plan` asks AWS what exists.

use std::net::IpAddr;
use std::path::Path;
use std::sync::LazyLock;

use ipnet::IpNet;
use regex::Regex;
use serde::Deserialize;

use crate::parse::{self, Usage};
use crate::problem::{Flaw, Problems, quote, suggestion};
use crate::reference::refuse_leftover;
use crate::tree::Content;

/// Only for fixing the case: a family that is not here is left as written, for `plan` to judge.
const AMI_FAMILIES: &str = "AmazonLinux2 AmazonLinux2023 Bottlerocket BottlerocketFips \
    Ubuntu2004 Ubuntu2204 Ubuntu2404 Ubuntu2604 UbuntuPro2004 UbuntuPro2204 UbuntuPro2404 UbuntuPro2604 \
    WindowsServer2019CoreContainer WindowsServer2019FullContainer WindowsServer2022CoreContainer \
    WindowsServer2022FullContainer WindowsServer2025CoreContainer WindowsServer2025FullContainer";
const SCALING_PROCESSES: [&str; 9] = [
    "AddToLoadBalancer",
    "AlarmNotification",
    "AZRebalance",
    "HealthCheck",
    "InstanceRefresh",
    "Launch",
    "ReplaceUnhealthy",
    "ScheduledActions",
    "Terminate",
];
const RESERVED_TAG_PREFIXES: [&str; 2] = ["aws:", "eksctl-rs:"];
const PLAIN_NAME: &str = "letters, digits, `-` and `_`, starting with a letter or digit";
const LABEL_TEXT: &str = "up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    AccessPolicyArn,
    AccountId,
    Address,
    Ami,
    AmiFamily,
    Arn,
    Cidr,
    CidrV4,
    CidrV6,
    ClusterName,
    ConfigurationText,
    Domain,
    Duration,
    HttpsUrl,
    /// Any name or id that AWS judges.
    Identifier,
    IpAddress,
    JsonText,
    /// The name of one of `keys`, or the ARN of a key.
    Key,
    KeyArn,
    KubernetesName,
    KubernetesVersion,
    LabelKey,
    LabelValue,
    LaunchTemplateId,
    LaunchTemplateVersion,
    Memory,
    Name,
    Namespace,
    NodeGroupName,
    NodeLabelKey,
    Path,
    PolicyName,
    PrincipalArn,
    Regex,
    Region,
    RoleName,
    RuleDescription,
    ScalingProcess,
    SecurityGroupId,
    SnapshotId,
    StateLocation,
    SubnetId,
    TagKey,
    TagValue,
    VpcId,
    Zone,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MapFormat {
    Annotations,
    Labels,
    NodeLabels,
    Outputs,
    SubnetKeys,
    Tags,
}

impl MapFormat {
    pub fn keys_and_values(self) -> (Option<Format>, Option<Format>) {
        match self {
            Self::Annotations => (Some(Format::LabelKey), None),
            Self::Labels => (Some(Format::LabelKey), Some(Format::LabelValue)),
            Self::NodeLabels => (Some(Format::NodeLabelKey), Some(Format::LabelValue)),
            Self::Outputs => (Some(Format::Name), None),
            Self::SubnetKeys => (Some(Format::Identifier), None),
            Self::Tags => (Some(Format::TagKey), Some(Format::TagValue)),
        }
    }
}

/// What a path is relative to.
pub struct Context<'a> {
    pub folder: Option<&'a Path>,
    pub home: Option<&'a str>,
}

impl Format {
    pub fn is_cidr(self) -> bool {
        matches!(self, Self::Cidr | Self::CidrV4 | Self::CidrV6)
    }

    /// The text in its normal form.
    pub fn read(self, text: &str, context: Context) -> Result<String, Flaw> {
        let is_prose = matches!(self, Self::ConfigurationText | Self::JsonText | Self::Regex | Self::RuleDescription);
        if !is_prose && !matches!(self, Self::Path | Self::StateLocation) {
            refuse_leftover(text)?;
        }
        self.check(text)?;
        Ok(match self {
            Self::AmiFamily => {
                AMI_FAMILIES.split(' ').find(|known| known.eq_ignore_ascii_case(text)).unwrap_or(text).into()
            }
            Self::Domain => domain(text),
            Self::Path => context.resolve(text),
            Self::StateLocation if !text.starts_with("s3://") => context.resolve(text),
            _ if self.is_cidr() => text.parse::<IpNet>().map_or_else(|_| text.into(), |net| net.trunc().to_string()),
            _ => text.into(),
        })
    }

    fn check(self, text: &str) -> Result<(), Flaw> {
        let must = |valid: bool, what: &str, hint: &str| match valid {
            true => Ok(()),
            false => Err(Flaw::new(format!("{} is not a valid {what}", quote(text)), hint)),
        };
        let id = |prefix: &str, what: &str| {
            let valid = text.strip_prefix(prefix).is_some_and(|rest| made_of(rest, "-"));
            must(valid, what, &format!("it looks like `{prefix}0123456789abcdef0`"))
        };
        let name = |longest: usize| {
            at_most(text, longest)?;
            must(made_of(text, "-_") && !text.starts_with(['-', '_']), "name", &format!("use {PLAIN_NAME}"))
        };
        let iam_name = |longest: usize| {
            at_most(text, longest)?;
            must(made_of(text, "_+=,.@-"), "IAM name", "use letters, digits and `_+=,.@-`")
        };
        let net = || text.parse::<IpNet>();
        match self {
            Self::AccessPolicyArn => must(
                is_arn_of(text, "eks", &["cluster-access-policy/"]),
                "access policy ARN",
                "it looks like `arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy`; IAM policies do not work here",
            ),
            Self::AccountId => must(text.len() == 12 && is_number(text), "account id", "it has 12 digits"),
            Self::Address => must(
                is_word(text) && text.split('.').all(|step| !step.is_empty()),
                "address",
                "write it as a plan shows it, such as `managedNodeGroups.system`",
            ),
            Self::Ami if matches!(text, "auto" | "auto-ssm") => Ok(()),
            Self::Ami => id("ami-", "image id"),
            Self::Arn => must(
                is_word(text) && text.starts_with("arn:") && text.split(':').count() >= 5,
                "ARN",
                "it looks like `arn:aws:iam::111122223333:role/name`",
            ),
            Self::Cidr => must(net().is_ok(), "CIDR", "write it like `203.0.113.0/24`; one address ends in `/32`"),
            Self::CidrV4 => must(matches!(net(), Ok(IpNet::V4(_))), "IPv4 CIDR", "write it like `10.0.0.0/16`"),
            Self::CidrV6 => must(matches!(net(), Ok(IpNet::V6(_))), "IPv6 CIDR", "write it like `2001:db8::/56`"),
            Self::ClusterName => name(100),
            Self::ConfigurationText => check_configuration(text),
            Self::Domain => must(is_domain(&domain(text)), "domain", "write it like `shop.example.com`, in ASCII"),
            Self::Duration => must(is_duration(text), "duration", "write it like `15s`, `30m` or `1h30m`"),
            Self::HttpsUrl => must(is_word(text) && text.starts_with("https://"), "URL", "it starts with `https://`"),
            Self::AmiFamily | Self::Identifier => must(
                !text.is_empty() && text.trim() == text && !text.contains(char::is_control),
                "name",
                "write one line of text, with no space at either end",
            ),
            Self::IpAddress => must(text.parse::<IpAddr>().is_ok(), "IP address", "write it like `169.254.20.10`"),
            Self::JsonText => serde_json::from_str::<serde_json::Map<_, _>>(text)
                .map(drop)
                .map_err(|error| Flaw::new(format!("this is not a JSON object: {error}"), "correct the text")),
            Self::Key => must(
                name(100).is_ok() || is_arn_of(text, "kms", &["key/"]),
                "key",
                "give the name of one of `keys`, or an ARN like `arn:aws:kms:us-west-2:111122223333:key/ID`",
            ),
            Self::KeyArn => must(
                is_arn_of(text, "kms", &["key/", "alias/"]),
                "KMS key ARN",
                "it looks like `arn:aws:kms:us-west-2:111122223333:key/ID`",
            ),
            Self::KubernetesName => {
                must(is_dns_name(text), "Kubernetes name", "use up to 253 of a-z, 0-9, `-` and `.`")
            }
            Self::KubernetesVersion => must(
                matches!(text, "latest" | "auto")
                    || text.split_once('.').is_some_and(|(major, minor)| is_number(major) && is_number(minor)),
                "Kubernetes version",
                "write the major and minor version only, like `1.35`",
            ),
            Self::LabelKey => {
                let (prefix, name) = text.split_once('/').unwrap_or(("none", text));
                let valid = is_dns_name(prefix) && is_label_text(name);
                must(valid, "Kubernetes key", &format!("after an optional `domain/`, use {LABEL_TEXT}"))
            }
            Self::LabelValue => {
                must(text.is_empty() || is_label_text(text), "Kubernetes value", &format!("use {LABEL_TEXT}"))
            }
            Self::LaunchTemplateId => id("lt-", "launch template id"),
            Self::LaunchTemplateVersion => {
                must(text.parse::<u32>().is_ok_and(|version| version > 0), "version", "write its number, 1 or more")
            }
            Self::Memory => must(is_memory(text), "amount of memory", "write it like `4`, `4GiB` or `512MiB`"),
            Self::Name => name(100),
            Self::Namespace => {
                must(is_dns_label(text) && text.len() <= 63, "namespace", "use up to 63 of a-z, 0-9 and `-`")
            }
            Self::NodeGroupName => name(63),
            Self::NodeLabelKey => Self::LabelKey.check(text).and_then(|()| check_kubelet_may_set(text)),
            Self::Path => Ok(()),
            Self::PolicyName => iam_name(128),
            Self::PrincipalArn => must(
                is_arn_of(text, "iam", &["role/", "user/", "root"]),
                "role or user ARN",
                "it looks like `arn:aws:iam::111122223333:role/name`; for an assumed role, give the role itself",
            ),
            Self::Regex => at_most(text, 1000)
                .and_then(|()| must(Regex::new(text).is_ok(), "regular expression", "write it like `m[5-7].*`")),
            Self::Region => must(is_region(text), "region", "write it like `us-west-2`"),
            Self::RoleName => iam_name(64),
            Self::RuleDescription => {
                at_most(text, 255)?;
                let hint = "use a-z, A-Z, 0-9, spaces and `._-:/()#,@[]+=&;{}!$*`";
                must(made_of(text, " ._-:/()#,@[]+=&;{}!$*"), "rule description", hint)
            }
            Self::ScalingProcess => {
                must(SCALING_PROCESSES.contains(&text), "Auto Scaling process", &suggestion(text, &SCALING_PROCESSES))
            }
            Self::SecurityGroupId => id("sg-", "security group id"),
            Self::SnapshotId => id("snap-", "snapshot id"),
            Self::StateLocation => {
                must(is_state_location(text), "state location", "give a folder, or `s3://bucket/prefix`")
            }
            Self::SubnetId => id("subnet-", "subnet id"),
            Self::TagKey => {
                must(!text.is_empty(), "tag key", "give the tag a name")?;
                check_tag_prefix(text).and_then(|()| check_tag_text(text, 128))
            }
            Self::TagValue => check_tag_text(text, 256),
            Self::VpcId => id("vpc-", "VPC id"),
            Self::Zone => must(
                text.strip_suffix(|c: char| c.is_ascii_lowercase()).is_some_and(is_region),
                "availability zone",
                "write its name, like `us-west-2a`; zone ids, Local Zones and Wavelength Zones do not work here",
            ),
        }
    }
}

impl Context<'_> {
    fn resolve(&self, text: &str) -> String {
        let (base, relative) = match text.strip_prefix("~/") {
            Some(relative) if self.home.is_some() => (self.home.map(Path::new), relative),
            Some(_) => (None, text),
            None => (self.folder, text),
        };
        base.map_or_else(|| text.into(), |base| base.join(relative).display().to_string())
    }
}

fn at_most(text: &str, longest: usize) -> Result<(), Flaw> {
    match text.chars().count() {
        length if length <= longest => Ok(()),
        length => Err(Flaw::new(
            format!("{} is too long: {length} characters", quote(text)),
            format!("shorten it to {longest} or fewer"),
        )),
    }
}

/// Not empty, and only ASCII letters, digits and `symbols`.
pub fn made_of(text: &str, symbols: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || symbols.contains(c))
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_label_text(text: &str) -> bool {
    text.len() <= 63 && made_of(text, "-_.") && text.trim_matches(['-', '_', '.']) == text
}

fn is_dns_label(text: &str) -> bool {
    made_of(text, "-") && text.trim_matches('-') == text && !text.contains(|c: char| c.is_ascii_uppercase())
}

fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

fn domain(text: &str) -> String {
    text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase()
}

/// Unlike a host's name, it may hold `_`.
pub fn is_domain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|label| label.len() <= 63 && made_of(label, "-_"))
}

fn is_region(text: &str) -> bool {
    text.len() <= 32
        && is_dns_label(text)
        && text.rsplit_once('-').is_some_and(|(area, number)| {
            is_number(number) && area.contains('-') && !area.contains(|c: char| c.is_ascii_digit())
        })
}

fn is_arn_of(text: &str, service: &str, resource_starts: &[&str]) -> bool {
    let parts: Vec<_> = text.splitn(6, ':').collect();
    is_word(text)
        && matches!(parts[..], ["arn", _, given, _, _, resource]
            if given == service && resource_starts.iter().any(|start| resource.starts_with(start)))
}

fn is_in_number(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

fn is_duration(text: &str) -> bool {
    text.starts_with(is_in_number)
        && !text.ends_with(is_in_number)
        && text.split(is_in_number).all(|unit| matches!(unit, "" | "ms" | "s" | "m" | "h"))
}

fn is_memory(text: &str) -> bool {
    let (amount, unit) = text.split_at(text.find(|c| !is_in_number(c)).unwrap_or(text.len()));
    let units = ["", "m", "mb", "mi", "mib", "g", "gb", "gi", "gib", "t", "tb", "ti", "tib"];
    amount.parse::<f64>().is_ok() && units.contains(&unit.trim().to_ascii_lowercase().as_str())
}

fn is_state_location(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("s3://") else { return !text.contains("://") };
    rest.split('/').next().is_some_and(|bucket| (3..=63).contains(&bucket.len()) && is_dns_name(bucket))
}

fn check_tag_prefix(key: &str) -> Result<(), Flaw> {
    let lower = key.to_ascii_lowercase();
    RESERVED_TAG_PREFIXES.iter().find(|prefix| lower.starts_with(**prefix)).map_or(Ok(()), |prefix| {
        Err(Flaw::new(format!("tag keys that start with `{prefix}` are reserved"), "choose another key"))
    })
}

/// IAM's rule, the strictest: the same tags go on every resource.
fn check_tag_text(text: &str, longest: usize) -> Result<(), Flaw> {
    static ANY_SCRIPT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\p{L}\p{M}\p{N}\p{Z}]").expect("the pattern is valid"));
    at_most(text, longest)?;
    let allowed = |c: char| match c.is_ascii() {
        true => c.is_ascii_alphanumeric() || " _.:/=+-@".contains(c),
        false => ANY_SCRIPT.is_match(c.encode_utf8(&mut [0; 4])),
    };
    text.chars().find(|&c| !allowed(c)).map_or(Ok(()), |c| {
        let message = format!("a tag cannot hold {}", quote(&c.to_string()));
        Err(Flaw::new(message, "use letters of any script, digits, spaces and `_.:/=+-@`"))
    })
}

/// A kubelet that is given any other label of Kubernetes' own domains refuses to start.
fn check_kubelet_may_set(key: &str) -> Result<(), Flaw> {
    const WELL_KNOWN: &str = "kubernetes.io/hostname kubernetes.io/os kubernetes.io/arch topology.kubernetes.io/zone \
        topology.kubernetes.io/region beta.kubernetes.io/os beta.kubernetes.io/arch beta.kubernetes.io/instance-type \
        failure-domain.beta.kubernetes.io/zone failure-domain.beta.kubernetes.io/region";
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let within = |parent| domain.strip_suffix(parent).is_some_and(|rest: &str| rest.is_empty() || rest.ends_with('.'));
    let open =
        within("node.kubernetes.io") || within("kubelet.kubernetes.io") || WELL_KNOWN.split(' ').any(|k| k == key);
    if (within("kubernetes.io") || within("k8s.io")) && !open {
        return Err(Flaw::new(
            format!("a node may not give itself the label {}", quote(key)),
            "use a domain of your own, or `node.kubernetes.io/`",
        ));
    }
    Ok(())
}

fn check_configuration(text: &str) -> Result<(), Flaw> {
    let mut problems = Problems::default();
    let reason = match parse::documents(text, 0, None, &mut Usage::default(), &mut problems) {
        Err((span, flaw)) => format!("{}, on its line {}", flaw.message, span.line),
        Ok(documents) => match (problems.into_report(&[]).diagnostics.into_iter().next(), &documents[..]) {
            (Some(first), _) => first.message,
            (None, []) => return Ok(()),
            (None, [only]) if matches!(only.content, Content::Map(_)) => return Ok(()),
            (None, _) => "it is not one map".into(),
        },
    };
    Err(Flaw::new(format!("the settings cannot be read: {reason}"), "write one JSON object or YAML map, as text"))
}
