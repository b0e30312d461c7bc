//! Importing headers: each test builds functions on real or written headers, and runs them.

mod corners;
mod errors;
mod expressions;
mod lookup;
mod own_classes;
mod parts;
mod special_members;
mod support;
