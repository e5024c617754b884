#pragma once

#include <string>
#include <string_view>

#include "model/row.h"

namespace mwhist::model {

// Appends the row to `out`, in about a sixth of the space that a Row takes: the ids of its
// columns that are not NULL, their values, and its `other_columns`.
void EncodeRow(const Row& row, std::string& out);

// The row's text lives in `bytes`.
Row DecodeRow(std::string_view bytes);

// How many of an encoded row's columns are not NULL.
int CountValues(std::string_view encoded);

// The same for a record of state.h, in a form that is not stored.
template <typename Record>
void EncodeState(const Record& record, std::string& out);
template <typename Record>
Record DecodeState(std::string_view bytes);

}  // namespace mwhist::model
