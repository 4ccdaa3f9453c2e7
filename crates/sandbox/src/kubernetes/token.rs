//! The EKS bearer token: a presigned `GetCallerIdentity` URL, checked here instead of being sent to STS.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::fmt::strtime;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::json::{hex, now};

const MAX_BYTES: usize = 4_096;
const LIFETIME_SECONDS: f64 = 900.0;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const KEYS: [&str; 9] = [
    "Action",
    "Version",
    "X-Amz-Algorithm",
    "X-Amz-Credential",
    "X-Amz-Date",
    "X-Amz-Expires",
    "X-Amz-Security-Token",
    "X-Amz-Signature",
    "X-Amz-SignedHeaders",
];

/// The access key that signed a token for this cluster, or what is wrong with the token.
pub(crate) fn verify(token: &str, cluster: &str, secret_key: &str) -> Result<String, &'static str> {
    let encoded = token.strip_prefix("k8s-aws-v1.").ok_or("it does not start with k8s-aws-v1.")?;
    let url = BASE64_URL_SAFE_NO_PAD.decode(encoded).map_err(|_| "it is not unpadded URL-safe base64")?;
    let url: hyper::Uri = url.try_into().map_err(|_| "it does not hold a URL")?;
    let mut query: BTreeMap<_, _> = form_urlencoded::parse(url.query().unwrap_or_default().as_bytes()).collect();
    let signature = query.remove("X-Amz-Signature").unwrap_or_default();
    let field = |name: &str| query.get(name).map_or("", |value| value.as_ref());
    let (access_key, scope) = field("X-Amz-Credential").split_once('/').ok_or("it has no credential")?;
    let (host, region) =
        (url.authority().map_or("", |host| host.as_str()), scope.split('/').nth(1).unwrap_or_default());
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    let is_sts = host == format!("sts.{region}.{domain}") || (host, region) == ("sts.amazonaws.com", "us-east-1");
    let signed = strtime::parse("%Y%m%dT%H%M%SZ%z", format!("{}+0000", field("X-Amz-Date")))
        .and_then(|time| time.to_timestamp());
    let age = now() - signed.map_err(|_| "it has no date")?.as_second() as f64;

    let encode = |(key, value): (&str, &str)| format!("{key}={}", utf8_percent_encode(value, ESCAPED));
    let pairs: Vec<String> = query.iter().map(|(key, value)| encode((key, value))).collect();
    let headers = format!("host:{host}\nx-k8s-aws-id:{cluster}\n\nhost;x-k8s-aws-id");
    let request = format!("GET\n/\n{}\n{headers}\n{}", pairs.join("&"), hex(&Sha256::digest("")));
    let text = format!("AWS4-HMAC-SHA256\n{}\n{scope}\n{}", field("X-Amz-Date"), hex(&Sha256::digest(request)));
    let expected = scope
        .split('/')
        .chain([text.as_str()])
        .fold(format!("AWS4{secret_key}").into_bytes(), |key, part| hmac(&key, part));

    let checks = [
        (token.len() <= MAX_BYTES, "it is longer than 4,096 bytes"),
        (
            url.scheme_str() == Some("https") && is_sts && url.path() == "/",
            "its URL is not https://sts.REGION.amazonaws.com/",
        ),
        (query.keys().all(|key| KEYS.contains(&key.as_ref())), "its URL has an unexpected query key"),
        (
            field("Action") == "GetCallerIdentity" && scope.ends_with("/sts/aws4_request"),
            "it is not a GetCallerIdentity call",
        ),
        (field("X-Amz-Expires").parse().is_ok_and(|seconds: u32| seconds <= 900), "X-Amz-Expires is not from 0 to 900"),
        (field("X-Amz-SignedHeaders") == "host;x-k8s-aws-id", "its signed headers are not host and x-k8s-aws-id"),
        (age.abs() <= LIFETIME_SECONDS, "it has expired"),
        (
            signature == hex(&expected),
            "its signature does not match: the key, the cluster name or the body's hash is wrong",
        ),
    ];
    checks.into_iter().find(|(holds, _)| !holds).map_or(Ok(access_key.into()), |(_, problem)| Err(problem))
}

/// HMAC-SHA256, for keys of at most one block.
fn hmac(key: &[u8], text: &str) -> Vec<u8> {
    let padded = |pad: u8| -> Vec<u8> { (0..64).map(|index| key.get(index).unwrap_or(&0) ^ pad).collect() };
    let inner = Sha256::new().chain_update(padded(0x36)).chain_update(text).finalize();
    Sha256::new().chain_update(padded(0x5c)).chain_update(inner).finalize().to_vec()
}
