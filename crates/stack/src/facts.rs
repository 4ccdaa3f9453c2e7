//! What the graph builder needs to know of the account.
//!
//! The builder is a plain function. It notes each question that has no answer yet and stops that part; all the
//! questions are then asked at once, and it runs again.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use eksctl_engine::{Fault, Pace};
use futures::future::{BoxFuture, join_all};
use futures::lock::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A question about the account. Something that does not exist is an answer, not a fault.
pub trait Query: Serialize + DeserializeOwned + Send + 'static {
    /// What comes back.
    type Answer: Serialize + DeserializeOwned;
}

type Lookup = Arc<dyn Fn(&str) -> BoxFuture<'static, Result<Value, Fault>> + Send + Sync>;

/// Answers each type of [`Query`].
#[derive(Clone, Default)]
pub struct Lookups(HashMap<&'static str, Lookup>);

/// The type of a query, and its JSON.
pub(crate) type Question = (&'static str, String);

pub(crate) type Answers = HashMap<Question, Result<Value, Fault>>;

pub(crate) fn question<Q: Query>(query: &Q) -> Question {
    (std::any::type_name::<Q>(), serde_json::to_string(query).unwrap_or_default())
}

impl Lookups {
    /// Lets `lookup` answer the queries of one type, with a copy of `context`.
    pub fn add<C, Q, F>(&mut self, context: &C, lookup: fn(C, Q) -> F) -> &mut Self
    where
        C: Clone + Send + Sync + 'static,
        Q: Query,
        F: Future<Output = Result<Q::Answer, Fault>> + Send + 'static,
    {
        let context = context.clone();
        let erased: Lookup = Arc::new(move |json| {
            let answer = serde_json::from_str(json).map(|query| lookup(context.clone(), query));
            let malformed = |error: serde_json::Error| Fault::refused(error.to_string());
            Box::pin(async move { serde_json::to_value(answer.map_err(malformed)?.await?).map_err(malformed) })
        });
        self.0.insert(std::any::type_name::<Q>(), erased);
        self
    }

    /// The same look-ups, keeping each answer for good: for many plans of an account that stands still.
    pub fn cached(self) -> Self {
        let cached = |lookup: Lookup| -> Lookup {
            let known = Arc::new(Mutex::new(HashMap::<String, Value>::new()));
            Arc::new(move |json| {
                let (known, json, fresh) = (known.clone(), json.to_owned(), lookup(json));
                Box::pin(async move {
                    if let Some(answer) = known.lock().await.get(&json) {
                        return Ok(answer.clone());
                    }
                    let answer = fresh.await?;
                    known.lock().await.insert(json, answer.clone());
                    Ok(answer)
                })
            })
        };
        Self(self.0.into_iter().map(|(query, lookup)| (query, cached(lookup))).collect())
    }

    pub(crate) async fn answer(&self, questions: BTreeSet<Question>, pace: &Pace) -> Answers {
        let answers = questions.into_iter().map(|question| async move {
            let answer = match self.0.get(question.0) {
                Some(lookup) => pace.retry(|| lookup(&question.1)).await,
                None => Err(Fault::refused(format!("nothing answers {}", question.0))),
            };
            (question, answer)
        });
        join_all(answers.collect::<Vec<_>>()).await.into_iter().collect()
    }
}
