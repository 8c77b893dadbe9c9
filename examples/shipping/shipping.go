// Package shipping prices parcels. All amounts are in cents.
package shipping

// Cost returns the price of sending an order. It is free from a total of 50.00.
func Cost(grams, total int) int {
	if total >= 5000 {
		return 0
	}
	if grams > 2000 {
		return 900
	}
	return 450
}
