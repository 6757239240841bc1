-- The tasks of some of the slices that slices.sql made.
FROM sliced WHERE slice BETWEEN $first AND $last ORDER BY slice;
