//! Readable files. A store either keeps them by these rules or says that it keeps none.

use std::fs;

use super::Fixture;
use super::support::*;
use crate::{Batch, Store, View, ViewState};

const PATH: &str = "tasks/TASK-20300101-001.md";

fn view(content: &str) -> View {
    View { path: PATH.to_owned(), content: content.to_owned(), purge: false }
}

/// Commits one record with `views`, and returns how far the views then reach.
async fn put(store: &dyn Store, views: &[View]) -> Option<u64> {
    let head = store.read().await.unwrap().progress().head;
    let (views, views_through) = (views.to_vec(), Some(head.seq + 1));
    commit(store, Batch { views, views_through, ..batch(&chain(head, 1), &[]) }).await.views
}

async fn state(store: &dyn Store, content: &str) -> Option<ViewState> {
    store.read().await.unwrap().view_state(&view(content)).unwrap()
}

/// A view changes only with a commit. A store without views reports `None` throughout.
pub async fn views_follow_commits_or_are_not_kept(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let kept = store.read().await.unwrap().progress().views.is_some();
    let mut abandoned = store.write().await.unwrap();
    abandoned.stage(Batch { views: vec![view("abandoned")], ..Batch::default() }).unwrap();
    drop(abandoned);
    assert_eq!(state(&*store, "abandoned").await, kept.then_some(ViewState::Missing));

    assert_eq!(put(&*store, &[view("earlier"), view("later")]).await, kept.then_some(1));
    assert_eq!(state(&*store, "later").await, kept.then_some(ViewState::Current));
    assert_eq!(state(&*store, "earlier").await, kept.then_some(ViewState::Differs));

    let other = open(fixture).await;
    assert_eq!(put(&*other, &[view("replaced")]).await, kept.then_some(2));
    assert_eq!(state(&*store, "replaced").await, kept.then_some(ViewState::Current));
    assert_eq!([store.take_notices(), other.take_notices()], [[], []]);

    let unchanged = commit(&*store, batch(&[], &[("key", "value")])).await;
    assert_eq!(unchanged.views, kept.then_some(2));
    commit(&*store, Batch { views_through: Some(1), ..Batch::default() }).await;
    assert_eq!(other.read().await.unwrap().progress().views, kept.then_some(1));
}

/// A file that a person edited is moved aside, and a purge deletes that copy.
pub async fn an_edited_view_is_kept_aside_until_purged(fixture: &dyn Fixture) {
    const EDIT: &str = "typed in an editor";
    let store = open(fixture).await;
    if put(&*store, &[view("original")]).await.is_none() {
        assert_eq!(state(&*store, "original").await, None);
        return;
    }
    let folder = fixture.folder().expect("a store that keeps views has a folder");
    let file = folder.join(PATH);
    assert!(fs::read_to_string(&file).unwrap().starts_with("original"));

    fs::write(&file, EDIT).unwrap();
    assert_eq!(state(&*store, "original").await, Some(ViewState::Differs));
    put(&*store, &[view("updated")]).await;
    assert!(fs::read_to_string(&file).unwrap().starts_with("updated"));
    assert_eq!(files_holding(folder, EDIT).len(), 1);
    assert_eq!(store.take_notices().len(), 1);
    assert_eq!(store.take_notices(), []);

    fs::write(&file, format!("{EDIT}, again")).unwrap();
    put(&*store, &[View { purge: true, ..view("purged") }]).await;
    assert!(fs::read_to_string(&file).unwrap().starts_with("purged"));
    assert_eq!(files_holding(folder, EDIT).len(), 0);
}
