package work

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // a container or Windows may have no zones of its own

	"github.com/robfig/cron/v3"
)

func zoneOf(name string) (*time.Location, error) {
	name = cmp.Or(strings.TrimSpace(name), "UTC")
	zone, err := time.LoadLocation(name)
	// The server's own zone could differ from node to node.
	if err != nil || name == "Local" || name == "localtime" {
		return nil, badRequest("There is no time zone %.80q. Use an IANA name in its own letter case, such as Europe/Berlin, America/New_York or UTC.", name)
	}
	return zone, nil
}

// parseTime reads a time that lies ahead of now.
func parseTime(text string, zone *time.Location, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	at, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if wait, waitErr := time.ParseDuration(strings.ToLower(text)); waitErr == nil {
		at, err = now.Add(wait), nil
	}
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04"} {
		if wall, wallErr := time.Parse(layout, strings.Replace(strings.ToUpper(text), "T", " ", 1)); wallErr == nil {
			at, err = time.ParseInLocation(layout, wall.Format(layout), zone)
			if at.Format(layout) != wall.Format(layout) {
				return at, badRequest("The clocks in %s skip %s. Choose a time before or after that.", zone, text)
			}
		}
	}
	switch {
	case err != nil:
		return at, badRequest(`%.80q is no time. Write it as "2030-01-31 09:00", in RFC 3339, or as a time from now such as 90m or 2h.`, text)
	case !at.After(now):
		return at, badRequest("%s has passed: it is %s now. Choose a later time.", at.In(zone).Format(time.DateTime), now.In(zone).Format(time.DateTime+" MST"))
	case at.After(now.AddDate(100, 0, 0)):
		return at, badRequest("%s is more than 100 years away. Check the year.", text)
	}
	return at.UTC().Truncate(time.Millisecond), nil
}

// calendar is a cron line in a time zone.
type calendar struct {
	spec *cron.SpecSchedule
	zone *time.Location
}

const cronHelp = `Give minute, hour, day of month, month and day of week, such as "0 9 * * mon-fri", or @hourly, @daily, @weekly, @monthly or @yearly.`

// The library knows Sunday only as 0, while crontabs also write it as 7.
var (
	upToSunday  = regexp.MustCompile(`( |,)(\d)-7(,[^ ]*)?$`)
	sundayAlone = regexp.MustCompile(`( |,)7(,[^ ]*)?$`)
)

func parseCalendar(line, zoneName string) (calendar, error) {
	zone, err := zoneOf(zoneName)
	if err != nil {
		return calendar{}, err
	}
	// In lower case it cannot have the TZ= prefix, on which the library may panic.
	plain := strings.ToLower(strings.Join(strings.Fields(line), " "))
	plain = sundayAlone.ReplaceAllString(upToSunday.ReplaceAllString(plain, "${1}${2}-6,0${3}"), "${1}0${2}")
	parsed, err := cron.ParseStandard(plain)
	if err != nil {
		return calendar{}, badRequest("%.80q is no cron line: %v. %s", line, err, cronHelp)
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return calendar{}, badRequest("%.80q names no times of day. %s", line, cronHelp)
	}
	// An empty set of minutes or hours would have the library search through five years of them.
	if spec.Minute == 0 || spec.Hour == 0 || spec.Next(time.Unix(0, 0).UTC()).IsZero() {
		return calendar{}, badRequest("%.80q names a day or a time that never comes. %s", line, cronHelp)
	}
	return calendar{spec, zone}, nil
}

// next returns the first run after a time, or zero if there is none within years.
//
// When clocks change, a line that runs in every hour goes by the time that passes.
// Any other runs once for each time that it names: as soon as the clocks have skipped
// it, and not again when they repeat it. The library would drop the one and double the
// other, so it is only asked about stretches in which the zone's offset stays the same.
func (c calendar) next(after time.Time) time.Time {
	const allHours = 1<<24 - 1
	byWallClock := c.spec.Hour&allHours != allHours
	for within := after.In(c.zone); ; {
		start, end := within.ZoneBounds()
		if !end.IsZero() && !end.After(within) {
			end = within.Add(24 * time.Hour) // ZoneBounds takes every year for 365 days
		}
		if repeatedUntil := start.Add(-shiftAt(start) - time.Second); byWallClock && !start.IsZero() && after.Before(repeatedUntil) {
			after = repeatedUntil
		}
		run := c.spec.Next(after.In(time.FixedZone(within.Zone())))
		switch {
		case run.IsZero() || end.IsZero() || run.Before(end):
			return run.UTC()
		case byWallClock && run.Before(end.Add(shiftAt(end))):
			return end.UTC()
		}
		within, after = end, end.Add(-time.Second)
	}
}

// shiftAt is how far clocks are put forward at t.
func shiftAt(t time.Time) time.Duration {
	_, before := t.Add(-time.Second).Zone()
	_, after := t.Zone()
	return time.Duration(after-before) * time.Second
}
