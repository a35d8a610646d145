//! Integration tests, in one binary so that the crate is linked once.

mod bfcl;
mod check;
mod command;
mod paired;
mod review;
mod run;
mod sandbox;
mod server;
mod t1;
mod workbook;
