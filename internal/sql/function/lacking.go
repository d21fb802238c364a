package function

import (
	"slices"
	"strings"
)

// Snowflake's functions that firn lacks, by name and by the prefix of their family.
const (
	lackingNames = `APPROXIMATE_JACCARD_INDEX APPROXIMATE_SIMILARITY CHECK_XML COLLATE COLLATION COMPRESS
		DECOMPRESS_BINARY DECOMPRESS_STRING DECRYPT DECRYPT_RAW ENCRYPT ENCRYPT_RAW EXPLAIN_JSON GET_QUERY_OPERATOR_STATS
		INTERPOLATE_BFILL INTERPOLATE_FFILL INTERPOLATE_LINEAR PARSE_IP PARSE_XML SEARCH SEARCH_IP NORMALIZE TRY_PARSE_IP
		TO_DECFLOAT TO_FILE TO_GEOGRAPHY TO_GEOMETRY TO_QUERY TO_UUID TO_XML TRY_DECRYPT TRY_DECRYPT_RAW TRY_TO_DECFLOAT
		TRY_TO_FILE TRY_TO_GEOGRAPHY TRY_TO_GEOMETRY TRY_TO_UUID XMLGET ZIPF`
	lackingPrefixes = `AI_ APPROX_ BITMAP_ DP_ FL_ H3_ HLL_ MAP_ MINHASH ST_ SYSTEM$ VECTOR_`
)

func isLacking(name string) bool {
	return slices.Contains(strings.Fields(lackingNames), name) ||
		slices.ContainsFunc(strings.Fields(lackingPrefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
