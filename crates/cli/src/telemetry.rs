//! Sends each run's trace to the collector that the standard OTEL variables name.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use opentelemetry::KeyValue;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{BatchConfigBuilder, BatchSpanProcessor, SdkTracerProvider};
use parking_lot::Mutex;
use sitemend_core::event::Event;
use sitemend_core::record::Run;
use sitemend_engine::Listener;
use sitemend_report::trace::Trace;

use crate::context::variable;
use crate::reply::warn;

/// All that a collector which is dead or slow may cost.
const LAST_EXPORT: Duration = Duration::from_millis(800);
/// A journey's steps arrive all at once, and a suite's within seconds.
const QUEUED_SPANS: usize = 32_768;

pub struct Telemetry(SdkTracerProvider);

impl Telemetry {
    /// The exporter's HTTP client blocks, so this must be called outside the runtime.
    pub fn from_variables() -> Option<Self> {
        let is = |name: &str, value: &str| variable(name).is_some_and(|own| own.trim().eq_ignore_ascii_case(value));
        variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or_else(|| variable("OTEL_EXPORTER_OTLP_ENDPOINT"))?;
        // The SDK reads neither of these.
        if is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") {
            return None;
        }
        let exporter =
            SpanExporter::builder().with_http().with_protocol(opentelemetry_otlp::Protocol::HttpBinary).build();
        let exporter = exporter.inspect_err(|cause| warn(&format!("no traces are sent: {cause}"))).ok()?;
        let batches = BatchConfigBuilder::default().with_max_queue_size(QUEUED_SPANS).build();
        let mut resource = Resource::builder();
        if variable("OTEL_SERVICE_NAME").is_none() {
            resource = resource.with_service_name("sitemend");
        }
        if !variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|given| given.contains("openinference.project.name")) {
            resource = resource.with_attribute(KeyValue::new("openinference.project.name", "sitemend"));
        }
        let processor = BatchSpanProcessor::builder(exporter).with_batch_config(batches).build();
        Some(Self(SdkTracerProvider::builder().with_resource(resource.build()).with_span_processor(processor).build()))
    }

    /// It keeps several runs apart, as a server has them.
    pub fn listener(&self) -> Listener {
        let (tracer, open) = (self.0.tracer("sitemend"), Mutex::new(HashMap::new()));
        Arc::new(move |event: &Event, run: &Run| {
            let (mut open, now, id) = (open.lock(), SystemTime::now(), &run.heading.run);
            open.entry(id.clone()).or_insert_with(|| Trace::begin(tracer.clone(), &run.heading, now)).add(event, now);
            if matches!(event, Event::RunFinished(_) | Event::Interrupted) {
                open.remove(id);
            }
        })
    }

    pub fn finish(self) {
        if let Err(cause) = self.0.shutdown_with_timeout(LAST_EXPORT) {
            warn(&format!("the trace may not have reached the collector: {cause}"));
        }
    }
}
