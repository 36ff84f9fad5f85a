//! Inference, tested on small schemas.
