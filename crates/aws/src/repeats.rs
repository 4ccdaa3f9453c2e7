//! Tells the answer to a call that the SDK sent again from the answer to a first try.
//!
//! When an answer is lost, the repeat can be refused for the very reason that the first try went through.

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::BeforeDeserializationInterceptorContextMut;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::retries::RequestAttempts;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;

const MARK: &str = "x-eksctl-rs-repeat";

#[derive(Debug)]
pub(crate) struct MarkRepeats;

impl Intercept for MarkRepeats {
    fn name(&self) -> &'static str {
        MARK
    }

    fn modify_before_deserialization(
        &self,
        context: &mut BeforeDeserializationInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if config.load::<RequestAttempts>().is_some_and(|attempts| attempts.attempts() > 1) {
            context.response_mut().headers_mut().insert(MARK, "true");
        }
        Ok(())
    }
}

pub(crate) fn is_repeat(response: &HttpResponse) -> bool {
    response.headers().contains_key(MARK)
}
