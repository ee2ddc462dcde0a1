//! Sends each run's trace to the collector that the standard OTEL variables name.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use opentelemetry::KeyValue;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::resource::EnvResourceDetector;
use opentelemetry_sdk::trace::{BatchConfigBuilder, BatchSpanProcessor, SdkTracerProvider};
use parking_lot::Mutex;
use reqwest::{Certificate, Identity};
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
/// The specification's.
const DEFAULT_TIMEOUT_MS: u64 = 10_000;

pub struct Telemetry(SdkTracerProvider);

impl Telemetry {
    /// The exporter's HTTP client blocks, so this must be called outside the runtime.
    pub fn from_variables() -> Option<Self> {
        let is = |name: &str, value: &str| variable(name).is_some_and(|own| own.trim().eq_ignore_ascii_case(value));
        setting("ENDPOINT")?;
        // The SDK reads neither of these.
        if is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") {
            return None;
        }
        let exporter = exporter().inspect_err(|cause| warn(&format!("no traces are sent: {cause}"))).ok()?;
        let batches = BatchConfigBuilder::default().with_max_queue_size(QUEUED_SPANS).build();
        // Later attributes replace earlier ones.
        let defaults = ["service.name", "openinference.project.name"].map(|key| KeyValue::new(key, "sitemend"));
        let resource = Resource::builder()
            .with_attributes(defaults)
            .with_detector(Box::new(EnvResourceDetector::new()))
            .with_attributes(variable("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)));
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

fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

/// With a client of our own, since the exporter's reads none of the TLS variables.
fn exporter() -> Result<SpanExporter, Box<dyn Error>> {
    let read = |name: &str| {
        let read = |path| std::fs::read(&path).map_err(|cause| format!("cannot read {path}: {cause}"));
        setting(name).map(read).transpose()
    };
    let timeout = setting("TIMEOUT").and_then(|ms| ms.trim().parse().ok()).unwrap_or(DEFAULT_TIMEOUT_MS);
    let mut client = reqwest::blocking::Client::builder().timeout(Duration::from_millis(timeout));
    if let Some(pem) = read("CERTIFICATE")? {
        let trusted = Certificate::from_pem_bundle(&pem).ok().filter(|trusted| !trusted.is_empty());
        client = client.tls_certs_only(trusted.ok_or("OTEL_EXPORTER_OTLP_CERTIFICATE is not a PEM certificate")?);
    }
    let own: Vec<Vec<u8>> = [read("CLIENT_KEY")?, read("CLIENT_CERTIFICATE")?].into_iter().flatten().collect();
    if !own.is_empty() {
        let unusable = "OTEL_EXPORTER_OTLP_CLIENT_KEY and _CLIENT_CERTIFICATE are not a PEM key and its certificate";
        client = client.identity(Identity::from_pem(&own.join(&b'\n')).map_err(|_| unusable)?);
    }
    let exporter = SpanExporter::builder().with_http().with_protocol(opentelemetry_otlp::Protocol::HttpBinary);
    Ok(exporter.with_http_client(client.build()?).build()?)
}
