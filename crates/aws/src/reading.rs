//! Small helpers for answers.

use eksctl_engine::{Class, Fault, Live, Target};
use futures::future::try_join_all;

/// For a call whose subject may be gone.
pub(crate) trait IfFound<T> {
    /// Turns "not found", and no other failure, into `None`.
    fn if_found(self) -> Result<Option<T>, Fault>;
}

impl<T> IfFound<T> for Result<T, Fault> {
    fn if_found(self) -> Result<Option<T>, Fault> {
        match self {
            Err(fault) if fault.class == Class::NotFound => Ok(None),
            other => other.map(Some),
        }
    }
}

/// Reads each target by itself, for a service with no batched read. One for which any call says "not found" is gone.
pub(crate) async fn each<'a, K: 'a, F>(
    targets: &'a [Target<K>],
    read: impl Fn(&'a Target<K>) -> F,
) -> Result<Vec<Live<K>>, Fault>
where
    F: Future<Output = Result<Option<Live<K>>, Fault>>,
{
    let reads: Vec<_> = targets.iter().map(read).map(|read| async { read.await.if_found() }).collect();
    Ok(try_join_all(reads).await?.into_iter().flatten().flatten().collect())
}

/// A part of an answer that AWS always sends, although its model calls it optional.
pub(crate) fn required<T>(value: Option<T>, what: &str) -> Result<T, Fault> {
    value.ok_or_else(|| Fault::new(Class::Unsure, format!("AWS's answer had no {what}")))
}

/// An optional text of an answer, owned.
pub(crate) fn text(value: Option<&str>) -> String {
    value.unwrap_or_default().to_owned()
}

/// A document that an answer holds as text, or null.
pub(crate) fn json_text(value: Option<&str>) -> serde_json::Value {
    value.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// The SDK's refusal to build part of a request.
pub(crate) fn invalid(error: aws_smithy_types::error::operation::BuildError) -> Fault {
    Fault::refused(error.to_string())
}

/// The id of a resource that several names identify. Only the last may contain `|`.
pub(crate) fn join_id<const N: usize>(parts: [&str; N]) -> String {
    parts.join("|")
}

/// The parts of such an id.
pub(crate) fn split_id<const N: usize>(id: &str) -> [&str; N] {
    let mut parts = id.splitn(N, '|');
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}
