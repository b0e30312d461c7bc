//! Which header cache a request uses, and the flags that ask about it.

use std::env;

use cxxlift_clang::HeaderCache;

use crate::failure::{Context, Result, fail};
use crate::request::Request;

const DIRECTORY: &str = "CXXLIFT_HEADER_CACHE";
const SIZE: &str = "CXXLIFT_HEADER_CACHE_MIB";

pub fn chosen(request: &Request) -> Result<Option<HeaderCache>> {
    let cache = match (request.header_cache.clone()).or_else(|| env::var_os(DIRECTORY)) {
        None => HeaderCache::of_user(),
        Some(name) => (!name.is_empty()).then(|| HeaderCache::new(name)),
    };
    let Some(size) = env::var_os(SIZE).filter(|_| cache.is_some()) else {
        return Ok(cache);
    };
    match size.to_string_lossy().parse::<u64>() {
        Ok(mebibytes) => Ok(cache.map(|it| it.with_size_limit(mebibytes.saturating_mul(1 << 20)))),
        Err(_) => fail!(
            "{SIZE} is '{}': expected a number of mebibytes",
            size.display()
        ),
    }
}

pub fn statistics(request: &Request) -> Result<String> {
    let Some(cache) = chosen(request)? else {
        return Ok("the header cache is off\n".to_owned());
    };
    let statistics = cache.statistics();
    let name = cache.directory().display();
    Ok((statistics.context(format_args!("cannot read the header cache '{name}'"))?).to_string())
}

pub fn clear(request: &Request) -> Result {
    chosen(request)?.map_or(Ok(()), |cache| {
        let name = cache.directory().display();
        (cache.clear()).context(format_args!("cannot clear the header cache '{name}'"))
    })
}
