//! Input as plain JSON values, for callers that must look at it before it becomes events.

use serde_json::Value;

use crate::document::input::{InputError, documents, text};

/// Reads any sequence of JSON values or YAML documents as events are read: null fields and empty
/// documents are left out, and no error quotes the input.
///
/// Nothing is redacted, so the result holds the values of Secrets.
pub fn read_values(body: &[u8]) -> Result<Vec<Value>, InputError> {
    let text = text::decode(body)?;
    let (mut values, mut json) = (Vec::new(), Vec::new());
    documents::each(&text, |document| {
        json.clear();
        document.write(&mut json);
        let value = serde_json::from_slice(&json);
        values.push(value.map_err(|_| InputError::new("the document has no JSON form"))?);
        Ok(())
    })?;
    Ok(values)
}
