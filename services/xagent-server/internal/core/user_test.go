package core

import "testing"

func TestUserNamesMayHaveMarksButNothingInvisible(t *testing.T) {
	for typed, want := range map[string]string{
		"प्रिया":         "प्रिया",
		"தமிழ்":          "தமிழ்",
		"สมศักดิ์":       "สมศักดิ์",
		"မြို့":          "မြို့",
		"مُحَمَد":        "مُحَمَد",
		" JOSE\u0301 ":   "jos\u00e9",
		"I\u0307pek":     "ipek",
		"\u095bोया":      "\u091c\u093cोया",
		"王芳.2@shop+a_b-": "王芳.2@shop+a_b-",
	} {
		name := NormalUsername(typed)
		if err := CheckUsername(name); err != nil || name != want {
			t.Errorf("%+q became %+q, want %+q (%v)", typed, name, want, err)
		}
	}
	for _, typed := range []string{
		"", "ann bob", "ad\u200bmin", "ad\u200dmin", "ad\u00admin", "ad\u202emin", "ad\u034fmin", "admin\ufe0f",
		"admin\U000e0100", "admin\u3164", "\u115f", "admin\uffa0", "admin\u17b4", "admin\u180b", "admi\u0307n",
		"\u0301ann", "ann.\u0301", "a\u20dd", "र\u0947\u0947खा", "x\u0300\u0301\u0302\u0303\u0304\u0305\u0306",
	} {
		if CheckUsername(NormalUsername(typed)) == nil {
			t.Errorf("%+q was accepted", typed)
		}
	}
}
