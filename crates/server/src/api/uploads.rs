//! Receiving an archive, as the whole body or as a form's file.

use std::pin::pin;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Path, Request, State};
use axum::handler::Handler;
use axum::http::{HeaderMap, StatusCode, header};
use futures_util::{Stream, StreamExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;

use super::{Asked, Document, Operation, Shared};
use crate::app::App;
use crate::problem::{Code, Problem};
use crate::uploads::{LARGEST_ARCHIVE_BYTES, Uploaded};

/// Room for a form's boundaries around the archive.
const LARGEST_BODY_BYTES: usize = LARGEST_ARCHIVE_BYTES + 64 * 1024;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Naming {
    /// The archive's file name; a site with no name of its own is called after it.
    name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    upload: String,
}

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new("upload", "POST /api/uploads", upload.layer(DefaultBodyLimit::max(LARGEST_BODY_BYTES)))
            .about("Upload a site as a .zip, .tar or .tar.gz archive; it will run only in Docker")
            .asks::<Naming>()
            .takes_media(&["application/octet-stream", "multipart/form-data"])
            .gives::<Uploaded>(201),
        Operation::new("deleteUpload", "DELETE /api/uploads/{upload}", delete)
            .about("Delete an upload's folder; its runs stay")
            .gives::<Deleted>(200),
    ]
}

async fn upload(
    State(app): Shared,
    Asked(naming): Asked<Naming>,
    headers: HeaderMap,
    request: Request,
) -> Result<(StatusCode, Document<Uploaded>), Problem> {
    let said = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if said(header::CONTENT_LENGTH).parse().is_ok_and(|length: usize| length > LARGEST_BODY_BYTES) {
        return Err(too_large());
    }
    let (archive, name) = if said(header::CONTENT_TYPE).starts_with("multipart/form-data") {
        let mut form = Multipart::from_request(request, &()).await.map_err(cut_short)?;
        loop {
            let field = form.next_field().await.map_err(cut_short)?;
            let field = field.ok_or_else(|| Problem::new(Code::BadInput, "the form holds no file"))?;
            if let Some(name) = field.file_name().map(str::to_owned) {
                break (spool(&app, field).await?, naming.name.unwrap_or(name));
            }
        }
    } else {
        (spool(&app, request.into_body().into_data_stream()).await?, naming.name.unwrap_or_default())
    };
    let uploaded = app.detach(async move |app| app.add_upload(archive, &name)).await?;
    Ok((StatusCode::CREATED, Document(uploaded)))
}

async fn delete(State(app): Shared, Path(upload): Path<String>) -> Result<Document<Deleted>, Problem> {
    app.detach(async move |app| app.delete_upload(&upload).map(|()| Document(Deleted { upload }))).await
}

/// Into a file with no name, which goes when it is closed.
async fn spool<E: std::fmt::Display>(
    app: &App,
    chunks: impl Stream<Item = Result<Bytes, E>>,
) -> Result<std::fs::File, Problem> {
    let unwritable = || Problem::storage("store the upload");
    let mut file = tokio::fs::File::from_std(tempfile::tempfile_in(app.home().folder()).map_err(unwritable())?);
    let (mut chunks, mut size) = (pin!(chunks), 0);
    while let Some(chunk) = chunks.next().await.transpose().map_err(cut_short)? {
        size += chunk.len();
        if size > LARGEST_ARCHIVE_BYTES {
            return Err(too_large());
        }
        file.write_all(&chunk).await.map_err(unwritable())?;
    }
    file.flush().await.map_err(unwritable())?;
    Ok(file.into_std().await)
}

fn too_large() -> Problem {
    Problem::new(Code::TooLarge, format!("the archive is larger than {} MB", LARGEST_ARCHIVE_BYTES >> 20))
}

fn cut_short(cause: impl std::fmt::Display) -> Problem {
    Problem::new(Code::BadInput, format!("the upload did not arrive whole: {cause}"))
}
