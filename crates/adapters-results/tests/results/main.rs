mod captured;
mod junit;
mod real_runners;
mod summaries;
