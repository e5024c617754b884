#pragma once

// How rows give the state of pages and users. Each row is a sighting, which has the form of a state
// row, and the state is all sightings merged. Merging them in any order, or twice, gives the same.

#include <optional>
#include <span>

#include "model/namespace_map.h"
#include "model/plan.h"
#include "model/row.h"
#include "model/state.h"

namespace mwhist::model {

// Nothing if its page is a guess.
ShownPage PageOfCandidate(const CandidateRow& candidate);

// What a row shows of its page, and of its editor or subject user. Nothing if it has none.
std::optional<PageRow> PageShownBy(const Row& row, std::optional<bool> is_redirect);
std::optional<UserRow> UserShownBy(const Row& row);

// The same for a row of a baseline that ends at `end`. What that says of the present day counts as
// seen at that moment.
std::optional<PageRow> PageShownBy(const Row& row, const PresentDay& present, Timestamp end);
std::optional<UserRow> UserShownBy(const Row& row, const PresentDay& present, Timestamp end);

// Only the name and groups of UserShownBy, for a stored revision whose author is hidden or shown.
std::optional<UserRow> NameShownBy(const Row& row);

// Names, groups and flags are those of the later sighting, and first times the earlier's.
void Merge(PageRow& page, const PageRow& other);
void Merge(UserRow& user, const UserRow& other);

// As Merge, within one baseline. Wikimedia's rebuild gives a few page ids both a deleted and a live
// history, and then only the live one counts.
void MergeInBaseline(PageRow& page, const PageRow& other);

// Corrects what only all of a baseline's rows together show to be wrong.
void ConcludeBaseline(UserRow& user);

// Lets the map say whether each page's namespace is content, if it can. Returns whether any
// changed.
bool ApplyNamespaces(std::span<PageRow> pages, const NamespaceMap& namespaces);

// The stored row after a run, or nothing if it need not be written. `retracted` are the sightings
// of rows that the run has replaced. `past` has the run's rows already.
//
// Most edits show their page as it was. Such a row stays, with times that are out of date, and the
// page's revisions tell whether a sighting that comes late is the latest.
std::optional<PageRow> Revise(const PageRow& stored, std::span<const PageRow> retracted,
                              PageRow news, WikiPast& past);
std::optional<UserRow> Revise(const UserRow& stored, std::span<const UserRow> retracted,
                              const UserRow& news);

}  // namespace mwhist::model
