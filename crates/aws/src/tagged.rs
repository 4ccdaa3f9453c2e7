//! Searching a service whose listings have no tags.

use eksctl_engine::{Class, Fault, Search, Tags};
use futures::future::try_join_all;

/// The ids whose tags match. Other teams' resources often refuse even a look at their tags. Ours never do.
pub(crate) async fn matching<F: Future<Output = Result<Tags, Fault>>>(
    ids: impl IntoIterator<Item = String>,
    search: &Search,
    tags: impl Fn(String) -> F,
) -> Result<Vec<String>, Fault> {
    let check = |id: String| {
        let tags = tags(id.clone());
        async move {
            match tags.await {
                Ok(tags) => Ok(search.tags.iter().all(|(key, value)| tags.get(key) == Some(value)).then_some(id)),
                Err(fault) if fault.class == Class::NotFound => Ok(None),
                Err(fault) if fault.is("AccessDenied") || fault.is("AccessDeniedException") => Ok(None),
                Err(fault) => Err(fault),
            }
        }
    };
    let checks: Vec<_> = ids.into_iter().map(check).collect();
    Ok(try_join_all(checks).await?.into_iter().flatten().collect())
}
