//! The few S3 calls that the store is built on. Objects are named by what follows the state's own name.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use aws_sdk_s3::config::interceptors::BeforeDeserializationInterceptorContextRef;
use aws_sdk_s3::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_sdk_s3::error::BoxError;
use aws_sdk_s3::types::{Delete, ObjectIdentifier};
use aws_smithy_types::DateTime;
use eksctl_engine::{Class, Fault, Pace, Timing};
use jiff::Timestamp;

use crate::Aws;
use crate::reading::{invalid, text};

/// The key of an object's metadata under which [`Object::note`] is kept.
const NOTE: &str = "eksctl-rs";

#[derive(Clone)]
pub struct Objects {
    aws: Aws,
    /// Set once S3 has said that the bucket is in another region.
    elsewhere: Arc<OnceLock<Aws>>,
    bucket: String,
    stem: String,
}

pub struct Object {
    pub bytes: Vec<u8>,
    pub etag: String,
    pub note: Option<String>,
    /// By S3's clock, so that the clocks of our machines do not matter.
    pub age: Duration,
}

pub struct Listed {
    pub suffix: String,
    pub size: i64,
    pub written: Timestamp,
}

#[derive(Clone, Copy)]
pub enum Condition<'a> {
    Absent,
    Unchanged(&'a str),
}

/// Notes one header of the answer, which the SDK's types leave out.
#[derive(Clone, Debug)]
struct Header(&'static str, Arc<OnceLock<String>>);

impl Intercept for Header {
    fn name(&self) -> &'static str {
        self.0
    }

    fn read_after_transmit(
        &self,
        context: &BeforeDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if let Some(value) = context.response().headers().get(self.0) {
            self.1.get_or_init(|| value.to_owned());
        }
        Ok(())
    }
}

fn timestamp(time: Option<&DateTime>) -> Timestamp {
    time.and_then(|time| Timestamp::from_second(time.secs()).ok()).unwrap_or_default()
}

impl Objects {
    pub fn new(aws: &Aws, bucket: &str, stem: String) -> Self {
        Self { aws: aws.clone(), elsewhere: Arc::default(), bucket: bucket.to_owned(), stem }
    }

    pub fn url(&self, suffix: &str) -> String {
        format!("s3://{}/{}", self.bucket, self.key(suffix))
    }

    fn key(&self, suffix: &str) -> String {
        format!("{}{suffix}", self.stem)
    }

    /// Calls S3 in the bucket's region, and again after a passing fault.
    async fn call<'a, T, F>(&'a self, request: impl Fn(&'a Aws) -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let pace = Pace::quiet(Timing { retry_limit: Duration::from_secs(30), ..Timing::default() });
        let attempt = || pace.retry(|| request(self.elsewhere.get().unwrap_or(&self.aws)));
        let misdirected = ["PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException"];
        match attempt().await {
            Err(fault) if misdirected.iter().any(|code| fault.is(code)) => {
                let region = Header("x-amz-bucket-region", Arc::default());
                let head = self.aws.s3().head_bucket().bucket(&self.bucket).customize().interceptor(region.clone());
                // S3 names the region in its refusal too.
                _ = self.aws.call(head.send()).await;
                let region = region.1.get().ok_or(fault)?;
                self.elsewhere.get_or_init(|| Aws::new(self.aws.config(), region));
                attempt().await
            }
            result => result,
        }
    }

    pub async fn get(&self, suffix: &str) -> Result<Option<Object>, Fault> {
        self.call(|aws| async move {
            let date = Header("date", Arc::default());
            let request = aws.s3().get_object().bucket(&self.bucket).key(self.key(suffix));
            let answer = match aws.call(request.customize().interceptor(date.clone()).send()).await {
                Err(fault) if fault.is("NoSuchKey") => return Ok(None),
                answer => answer?,
            };
            let now = date.1.get().and_then(|date| jiff::fmt::rfc2822::parse(date).ok());
            let now = now.map_or_else(Timestamp::now, |now| now.timestamp());
            let age = now.duration_since(timestamp(answer.last_modified())).try_into().unwrap_or_default();
            let (etag, note) = (text(answer.e_tag()), answer.metadata().and_then(|map| map.get(NOTE)).cloned());
            let body = answer.body.collect().await.map_err(|error| Fault::new(Class::Unsure, error.to_string()))?;
            Ok(Some(Object { bytes: body.to_vec(), etag, note, age }))
        })
        .await
    }

    /// The new ETag, or `None` if the condition did not hold.
    pub async fn try_put(
        &self,
        suffix: &str,
        bytes: &[u8],
        note: &str,
        condition: Condition<'_>,
    ) -> Result<Option<String>, Fault> {
        self.call(|aws| async move {
            let request = aws.s3().put_object().bucket(&self.bucket).key(self.key(suffix)).metadata(NOTE, note);
            let request = match condition {
                Condition::Absent => request.if_none_match("*"),
                Condition::Unchanged(etag) => request.if_match(etag),
            };
            match aws.call(request.content_type("application/json").body(bytes.to_vec().into()).send()).await {
                Ok(answer) => Ok(Some(text(answer.e_tag()))),
                Err(fault) if fault.is("PreconditionFailed") || fault.is("NoSuchKey") => Ok(None),
                Err(fault) if fault.is("ConditionalRequestConflict") => Err(fault.class(Class::Unsure)),
                Err(fault) => Err(fault),
            }
        })
        .await
    }

    /// As `try_put`, but sees through a put that took effect, lost its answer and was refused when repeated. `note`
    /// must be the caller's alone.
    pub async fn put(
        &self,
        suffix: &str,
        bytes: &[u8],
        note: &str,
        condition: Condition<'_>,
    ) -> Result<Option<String>, Fault> {
        if let Some(etag) = self.try_put(suffix, bytes, note, condition).await? {
            return Ok(Some(etag));
        }
        let is_ours = |object: &Object| object.note.as_deref() == Some(note) && object.bytes == bytes;
        Ok(self.get(suffix).await?.filter(is_ours).map(|object| object.etag))
    }

    pub async fn list(&self, folder: &str) -> Result<Vec<Listed>, Fault> {
        let pages: Vec<_> = self
            .call(|aws| {
                let request = aws.s3().list_objects_v2().bucket(&self.bucket).prefix(self.key(folder));
                aws.call(request.into_paginator().send().try_collect())
            })
            .await?;
        let listed = |object: &aws_sdk_s3::types::Object| {
            let suffix = object.key()?.strip_prefix(&self.stem)?.to_owned();
            Some(Listed { suffix, size: object.size.unwrap_or(0), written: timestamp(object.last_modified()) })
        };
        Ok(pages.iter().flat_map(|page| page.contents()).filter_map(listed).collect())
    }

    pub async fn delete(&self, suffixes: Vec<String>) -> Result<(), Fault> {
        for chunk in suffixes.chunks(1000) {
            let objects = chunk.iter().map(|suffix| ObjectIdentifier::builder().key(self.key(suffix)).build());
            let objects = objects.collect::<Result<_, _>>().map_err(invalid)?;
            let delete = Delete::builder().set_objects(Some(objects)).quiet(true).build().map_err(invalid)?;
            self.call(|aws| aws.call(aws.s3().delete_objects().bucket(&self.bucket).delete(delete.clone()).send()))
                .await?;
        }
        Ok(())
    }
}
