package work

import (
	"testing"
	"time"
)

func TestCronLinesAcrossChangesOfTheClocks(t *testing.T) {
	for _, c := range []struct {
		what, line, zone, after string
		want                    []string
	}{
		{"a skipped time runs at once", "30 2 * * *", "Europe/Berlin", "2027-03-27T12:00:00+01:00", []string{"2027-03-28T03:00:00+02:00", "2027-03-29T02:30:00+02:00"}},
		{"a repeated time runs once", "30 2 * * *", "Europe/Berlin", "2027-10-30T12:00:00+02:00", []string{"2027-10-31T02:30:00+02:00", "2027-11-01T02:30:00+01:00"}},
		{"also from within the repeat", "30 2 * * *", "Europe/Berlin", "2027-10-31T02:10:00+01:00", []string{"2027-11-01T02:30:00+01:00"}},
		{"every hour, in autumn", "30 * * * *", "America/New_York", "2027-11-07T01:00:00-04:00", []string{"2027-11-07T01:30:00-04:00", "2027-11-07T01:30:00-05:00", "2027-11-07T02:30:00-05:00"}},
		{"every hour, in spring", "30 * * * *", "America/New_York", "2027-03-14T01:00:00-05:00", []string{"2027-03-14T01:30:00-05:00", "2027-03-14T03:30:00-04:00"}},
		{"a day without midnight", "@daily", "America/Santiago", "2025-09-06T12:00:00-04:00", []string{"2025-09-07T01:00:00-03:00", "2025-09-08T00:00:00-03:00"}},
		{"half an hour's shift", "15 2 * * *", "Australia/Lord_Howe", "2027-10-02T12:00:00+10:30", []string{"2027-10-03T02:30:00+11:00", "2027-10-04T02:15:00+11:00"}},
		{"over leap years' ends", "0 9 29 2 *", "Europe/Berlin", "2040-12-31T12:00:00+01:00", []string{"2044-02-29T09:00:00+01:00", "2048-02-29T09:00:00+01:00"}},
		{"Sunday as 7", " 0  9 * * 7\r\n", "", "2027-01-01T00:00:00Z", []string{"2027-01-03T09:00:00Z", "2027-01-10T09:00:00Z"}},
		{"up to Sunday", "7 7 * JAN 6-7,Tue", "", "2027-01-01T00:00:00Z", []string{"2027-01-02T07:07:00Z", "2027-01-03T07:07:00Z", "2027-01-05T07:07:00Z"}},
	} {
		calendar, err := parseCalendar(c.line, c.zone)
		if err != nil {
			t.Fatalf("%s: %v", c.what, err)
		}
		at, _ := time.Parse(time.RFC3339, c.after)
		for _, want := range c.want {
			if at = calendar.next(at); at.In(calendar.zone).Format(time.RFC3339) != want {
				t.Errorf("%s: got %v, want %s", c.what, at.In(calendar.zone), want)
			}
		}
	}
}

func TestADailyLineRunsOnceEachDay(t *testing.T) {
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "America/Havana", "Australia/Lord_Howe", "Africa/Cairo", "Asia/Kolkata"} {
		for _, line := range []string{"0 0 * * *", "30 1 * * *", "0 2 * * *", "0 3 * * *", "59 23 * * *"} {
			calendar, err := parseCalendar(line, zone)
			if err != nil {
				t.Fatal(err)
			}
			at := time.Date(2040, 1, 1, 0, 0, -1, 0, calendar.zone)
			for day := 1; day <= 366; day++ {
				if at = calendar.next(at); at.In(calendar.zone).YearDay() != day {
					t.Fatalf("%q in %s: run %d is at %v", line, zone, day, at.In(calendar.zone))
				}
			}
		}
	}
}

func FuzzCalendar(f *testing.F) {
	for _, line := range []string{"* * * * *", "0 0 29 2 1-7", ", * * * *", "TZ=x", "@weekly", "0 0 , , ,"} {
		f.Add(line, uint32(1_800_000_000))
	}
	f.Fuzz(func(t *testing.T, line string, seconds uint32) {
		calendar, err := parseCalendar(line, "Europe/Berlin")
		if err != nil {
			return
		}
		after := time.Unix(int64(seconds), 0)
		if next := calendar.next(after); !next.IsZero() && !next.After(after) {
			t.Errorf("after %v comes %v", after, next)
		}
	})
}
