//! Paging of the lists that the front answers itself.

use std::borrow::Borrow;

use serde_json::{Value, json};

use crate::error::Answer;
use crate::json::Fields;

/// How a service names its paging fields, and its page size when none is asked for.
pub(super) struct Paging {
    pub token: &'static str,
    pub size: &'static str,
    pub default_size: u64,
    pub invalid: &'static str,
}

impl Paging {
    pub(super) fn page(
        &self,
        params: &Value,
        field: &str,
        items: impl IntoIterator<Item = impl Borrow<Value>>,
    ) -> Answer {
        let Ok(start) = params.get_text(self.token).filter(|token| !token.is_empty()).unwrap_or("0").parse::<usize>()
        else {
            refuse!(self.invalid, "The page token is not valid.");
        };
        let size = params[self.size].as_u64().unwrap_or(self.default_size).max(1) as usize;
        let mut rest = items.into_iter().skip(start);
        let page: Vec<Value> = rest.by_ref().take(size).map(|item| item.borrow().clone()).collect();
        Ok(json!({field: page, self.token: rest.next().map(|_| (start + size).to_string())}))
    }
}
