-- The tasks of some of the slices that slices.sql made.
SELECT clusters, arm_means, control_means FROM sliced WHERE slice BETWEEN $first AND $last ORDER BY slice;
