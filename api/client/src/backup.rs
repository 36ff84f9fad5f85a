//! A copy of the service's store.

use bytes::Bytes;
use futures_util::stream::{self, Stream, StreamExt};

use crate::call::Call;
use crate::{Client, Error};

impl Client {
    /// Downloads a backup, for `wakegraph restore`. It is whole only if the stream ends without an
    /// error. It holds every object, so keep it private.
    pub async fn backup(
        &self,
    ) -> Result<impl Stream<Item = Result<Bytes, Error>> + Send + Unpin + use<>, Error> {
        let body = self.send(&Call::get(&["backup"])?).await?;
        let chunks = stream::try_unfold(body, |mut body| async {
            Ok(body.chunk().await?.map(|chunk| (chunk, body)))
        });
        Ok(chunks.boxed())
    }
}
