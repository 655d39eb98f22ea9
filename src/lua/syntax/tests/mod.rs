//! Every source that these tests compile also goes through the checker.

pub(crate) mod checker;
mod errors;
mod limits;
mod listings;
mod metadata;
mod numbers;

use super::{Chunk, Excerpt, compile};

fn compiled(source: &str) -> Chunk {
    match compile(&Excerpt::of_main(source.as_bytes(), Default::default()), "test", &mut |_, _| true) {
        Ok(chunk) => {
            checker::check(&chunk);
            chunk
        }
        Err(error) => panic!("{}", String::from_utf8_lossy(&error.message)),
    }
}

fn refusal(source: &str) -> String {
    let error = compile(&Excerpt::of_main(source.as_bytes(), Default::default()), "test", &mut |_, _| true)
        .err()
        .unwrap_or_else(|| panic!("accepted: {source}"));
    String::from_utf8_lossy(&error.message).into_owned()
}
