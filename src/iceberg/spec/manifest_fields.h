#pragma once

// The field ids that the specification gives to manifests and manifest lists. Names differ between
// writers, so readers go by these.
namespace mwhist::iceberg::manifest_field {

enum Id : int {
  // An entry.
  kStatus = 0,
  kSnapshotId = 1,
  kDataFile = 2,
  kDataSequenceNumber = 3,
  kFileSequenceNumber = 4,
  // Its file.
  kFilePath = 100,
  kFileFormat = 101,
  kPartition = 102,
  kRecordCount = 103,
  kFileSize = 104,
  kBlockSize = 105,
  kColumnSizes = 108,
  kValueCounts = 109,
  kNullCounts = 110,
  kLowerBounds = 125,
  kUpperBounds = 128,
  kKeyMetadata = 131,
  kSplitOffsets = 132,
  kFileContent = 134,
  kEqualityIds = 135,
  kNanCounts = 137,
  kSortOrderId = 140,
  kReferencedDataFile = 143,
  // A list's description of a manifest.
  kManifestPath = 500,
  kManifestLength = 501,
  kSpecId = 502,
  kAddedSnapshotId = 503,
  kAddedFiles = 504,
  kExistingFiles = 505,
  kDeletedFiles = 506,
  kPartitions = 507,
  kPartitionSummary = 508,
  kContainsNull = 509,
  kLowerBound = 510,
  kUpperBound = 511,
  kAddedRows = 512,
  kExistingRows = 513,
  kDeletedRows = 514,
  kSequenceNumber = 515,
  kMinSequenceNumber = 516,
  kManifestContent = 517,
  kContainsNan = 518,
};

}  // namespace mwhist::iceberg::manifest_field
