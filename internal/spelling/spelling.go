// Package spelling measures how far a word is from the one that was meant.
package spelling

// longest is the length past which no word is near another.
const longest = 128

// Distance counts the insertions, deletions, changes and swaps that lead from a to b, up to limit.
func Distance(a, b string, limit int) int {
	if len(a)-len(b) >= limit || len(b)-len(a) >= limit || len(b) > longest {
		return limit
	}
	var rows [3][longest + 1]uint8
	for i := range len(a) + 1 {
		row, above, older := &rows[i%3], &rows[(i+2)%3], &rows[(i+1)%3]
		for j := range len(b) + 1 {
			switch {
			case i == 0 || j == 0:
				row[j] = uint8(i + j)
			case a[i-1] == b[j-1]:
				row[j] = above[j-1]
			default:
				row[j] = 1 + min(above[j-1], above[j], row[j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					row[j] = min(row[j], older[j-2]+1)
				}
			}
		}
	}
	return min(int(rows[len(a)%3][len(b)]), limit)
}
