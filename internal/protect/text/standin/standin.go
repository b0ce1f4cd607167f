// Package standin holds the words that stand-ins are made of. It has no keys, so a
// service that cannot make a stand-in can still find one in a text.
//
// The lists are part of pseudonym algorithm 1, and must not change.
package standin

import "strings"

// Everybody draws from the same lists, so a name shows neither origin nor gender.
// The length of each list divides 256, so one byte picks a word without bias.
var (
	GivenNames = strings.Fields(`Alex Arden Ari Avery Blair Cameron Casey Dakota Devon Eden Ellis Emery Finley Harper Indy Jamie
		Jules Kai Kendall Logan Marlow Morgan Noor Parker Quinn Remy Riley Rory Rowan Sasha Skyler Tatum`)
	Surnames = strings.Fields(`Ashby Barlow Calder Corin Darrow Elwin Farrow Garner Halden Ingram Jarvis Keller Landon Lowell Mercer Norris
		Oakley Orrin Pryor Quill Radley Renner Sayer Sorrel Tarrant Thorne Ulmer Vance Verrin Warden Yardley Zeller`)
	Trees = strings.Fields(`Acacia Alder Aspen Beech Birch Cedar Cherry Chestnut Cypress Elm Fir Hawthorn Hazel Hemlock Holly Juniper
		Larch Laurel Linden Magnolia Maple Myrtle Oak Olive Pine Poplar Redwood Sequoia Spruce Sycamore Walnut Willow`)
	Trades    = strings.Fields(`Works Group Partners Trading Systems Holdings Services Labs`)
	Roads     = strings.Fields(`Street Road Lane Avenue Close Row Way Terrace`)
	Townships = strings.Fields(`ford ton field bury haven bridge dale wick`)
)
