#pragma once

// The history table's schema, partitioning and format version.

#include <span>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "iceberg/parquet/projection.h"
#include "iceberg/spec/filter.h"
#include "iceberg/table/scan.h"
#include "iceberg/table/transaction.h"
#include "store/table/ledger.h"

namespace mwhist::store {

// Of everything that mwhist stores in a table, its companion and its state tables.
inline constexpr int kFormatVersion = 4;
inline constexpr std::string_view kFormatVersionProperty = "mwhist.format-version";

// That of a new table: mwhist's own columns, by month.
iceberg::TableDefinition HistoryDefinition();

// One of the table's schemas, with the columns that this release has yet to add to it, which read
// as NULL, and without others that have the name of one. Nothing if it is not a history table's.
std::optional<iceberg::Schema> AsHistorySchema(const iceberg::TableMetadata& table,
                                               iceberg::Schema schema);
// That of the current schema, or else a failure that names the difference.
iceberg::Schema RequireHistorySchema(const iceberg::Table& table);

// Adds those columns, replaces the page sizes of earlier formats, and stamps the table
// with this release's format.
void UpgradeFormat(iceberg::Transaction& transaction);

// Commits that if it bears on the files to be written. Throws as RequireHistoryLayout does.
void UpgradeLayout(iceberg::Table& table, const Runtime& runtime);

// Whether mwhist has written to the table. Throws if a newer release has.
bool IsHistoryTable(const iceberg::Table& table);

// How the table's columns, partitioning or format differ from a history table's, such as `lacks the
// column source`. Empty if they do not. Other engines may add nullable columns and reorder any.
std::string LayoutDifference(const iceberg::Table& table);

// Throws, naming the difference, unless rows can be written to the table without loss.
void RequireHistoryLayout(const iceberg::Table& table);

// By wiki, page and time. Its id is 0 if the table does not list that order.
iceberg::SortOrder HistoryOrder(const iceberg::Table& table);

// The named columns of a table's current schema.
iceberg::Projection ColumnsOf(const iceberg::Table& table, std::span<const std::string_view> names);

// Passes the files that may hold rows of the wikis, from the source. Either may be empty, for any.
// The companion has wikis too.
iceberg::Filter FilterFor(const iceberg::Table& table, const Wikis& wikis,
                          std::string_view source = {});
// Those of the table's files that pass that filter.
std::vector<iceberg::ScanTask> FilesThatMayHold(const iceberg::Table& table,
                                                std::vector<iceberg::ScanTask> files,
                                                const Wikis& wikis, std::string_view source = {});
// Whether the file's bounds leave room for a wiki that the ledger knows, other than these. It
// misses one that only another engine has written.
bool MayHoldOtherWikis(const iceberg::Table& table, const iceberg::DataFile& file,
                       const Ledger& ledger, const Wikis& wikis);

iceberg::Partition PartitionOf(Month month);
// Nothing if the file was written under another partitioning.
std::optional<Month> MonthOf(const iceberg::Table& table, const iceberg::DataFile& file);
using mwhist::MonthOf;

}  // namespace mwhist::store
